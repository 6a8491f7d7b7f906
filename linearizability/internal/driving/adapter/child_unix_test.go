//go:build unix

package adapter_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/linearizability/internal/driving/adapter"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
)

func TestNoProcessIsLeftBehind(t *testing.T) {
	for _, behaviour := range []string{"has a child", "has a child and dies", "has a child and stays"} {
		t.Run(behaviour, func(t *testing.T) {
			// The adapter and its child hold this pipe open for as long as they live.
			path := filepath.Join(t.TempDir(), "witness")
			if err := unix.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			t.Setenv("WITNESS", path)
			ended := make(chan error, 1)
			go func() {
				witness, err := os.Open(path)
				if err == nil {
					defer witness.Close()
					_, err = io.Copy(io.Discard, witness)
				}
				ended <- err
			}()

			p, err := adapter.Start(t.Context(), command(behaviour), patient, patient)
			if err != nil {
				t.Fatal(err)
			}
			if behaviour == "has a child and dies" {
				if _, err := p.Run(t.Context(), bigCall, runner.Options{}); err == nil {
					t.Error("Run succeeded")
				}
			} else {
				p.Close()
			}
			select {
			case err := <-ended:
				if err != nil {
					t.Fatal(err)
				}
			case <-time.After(patient / 2):
				t.Error("a process is still there")
			}
		})
	}
}
