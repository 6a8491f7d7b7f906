package drive_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/vectors"
)

func newImpl(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) }

func ExampleStress() {
	target := drive.Local(drive.LocalConfig{New: newImpl})
	summary, err := drive.Stress(context.Background(), target, drive.StressConfig{Seed: 1, Histories: 50, Atomic: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Histories, "histories; failure:", summary.Failure)
	// Output: 50 histories; failure: <nil>
}

func ExampleReplay() {
	histories, err := vectors.Load("recorded/queue-edges.jsonl.gz")
	if err != nil {
		log.Fatal(err)
	}
	target := drive.Local(drive.LocalConfig{New: drive.NewModel})
	outcome, err := drive.Replay(context.Background(), target, histories[0], drive.ReplayOptions{Messages: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(histories[0].Name, outcome.Verdict)
	// Output: FIFOQueue/enqueue-after-close pass
}

func ExampleServe() {
	script := strings.NewReader(`
		{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}
		{"event":"call","id":2,"op":"QueueDequeue","on":1}
		{"event":"idle"}
		{"event":"cancel","id":2}`)
	if err := drive.Serve(context.Background(), script, os.Stdout, drive.LocalConfig{New: newImpl}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"event":"return","id":1}
	// {"event":"idle"}
	// {"event":"return","id":2,"code":"CANCELLED","message":"Dequeue operation was cancelled"}
}

// TestMain makes the test binary an adapter too, if it is given the argument "adapter".
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "adapter" {
		m.Run()
	} else if err := drive.Serve(context.Background(), os.Stdin, os.Stdout, drive.LocalConfig{New: newImpl}); err != nil {
		log.Fatal(err)
	}
}

func ExampleStartAdapter() {
	program, err := os.Executable() // any program that speaks the protocol will do
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	target, err := drive.StartAdapter(ctx, drive.AdapterConfig{Command: []string{program, "adapter"}})
	if err != nil {
		log.Fatal(err)
	}
	defer target.Close()
	summary, err := drive.Stress(ctx, target, drive.StressConfig{Histories: 10})
	fmt.Println(summary.Histories, summary.Failure, err)
	// Output: 10 <nil> <nil>
}
