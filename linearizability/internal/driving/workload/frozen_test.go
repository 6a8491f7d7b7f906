package workload_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A fuzz corpus of FuzzSubject or drive.Generate is a list of choices, and keeps
// its meaning only while the same choices give the same stepped script. The sum
// is release 1's. Never update it: put new draws behind a new op or option.
func TestSteppedScriptsAreFrozen(t *testing.T) {
	const want = "a6efc86141f26a8d30ddc725c2d09e87968a0ed772711950ebbae9bfe3395b93"
	sum := sha256.New()
	for seed := range 400 {
		s := workload.Stepped(seeded(seed), workload.Config{Dialect: spec.Dialect(seed % 2), Seeded: true})
		for _, e := range script.Expect(s).Events {
			if e.Kind == history.Call || e.Kind == history.Cancel {
				line, err := e.MarshalJSON()
				if err != nil {
					t.Fatal(err)
				}
				sum.Write(line)
			}
		}
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != want {
		t.Errorf("the scripts have the sum %s, want %s", got, want)
	}
}
