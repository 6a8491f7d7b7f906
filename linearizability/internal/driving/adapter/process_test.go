package adapter_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/internal/driving/adapter"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// The test binary doubles as the adapters, good and bad.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "adapter" {
		act(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

func command(behaviour string) []string { return []string{os.Args[0], "adapter", behaviour} }

var (
	local      = runner.Local{New: func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) }}
	everything = adapter.Support{Ops: spec.Ops(), Dialects: []spec.Dialect{spec.TF2, spec.TF0}}
)

const greeting = `{"event":"begin","ops":["FIFOQueueV2","QueueEnqueue"]}`

func act(behaviour string) {
	hang := func() { time.Sleep(time.Minute) }
	switch behaviour {
	case "good":
		adapter.Serve(context.Background(), os.Stdin, os.Stdout, local, everything)
		return
	case "dies at once":
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 100_000), "no module named \x1b[31mtf\n")
		os.Exit(7)
	case "echoes":
		io.Copy(os.Stdout, os.Stdin)
		return
	case "claims an unknown op":
		fmt.Println(`{"event":"begin","ops":["Queue"]}`)
		hang()
	case "never reads":
		fmt.Println(greeting + "\n" + greeting)
		hang()
	case "hangs":
		hang()
	case "has a child", "has a child and dies", "has a child and stays":
		child := exec.Command(os.Args[0], "adapter", "hangs")
		child.Stdout = os.Stdout
		if witness, err := os.OpenFile(os.Getenv("WITNESS"), os.O_WRONLY, 0); err == nil {
			child.ExtraFiles = []*os.File{witness}
		}
		child.Start()
	}

	// These answer begin properly, and go wrong at the first call.
	lines, calls := bufio.NewScanner(os.Stdin), 0
	lines.Buffer(nil, history.MaxLineBytes)
	for lines.Scan() {
		var e history.Event
		e.UnmarshalJSON(lines.Bytes())
		switch {
		case e.Kind == history.Begin:
			fmt.Print("\ufeff" + greeting + "\r\n\r\n")
		case strings.HasSuffix(behaviour, "dies"):
			fmt.Fprintln(os.Stderr, "out of cheese")
			os.Exit(0)
		case behaviour == "prints junk":
			fmt.Println("hello \x1b[2J")
		case behaviour == "prints an endless line":
			for chunk := strings.Repeat("x", 1<<20); ; {
				fmt.Print(chunk)
			}
		case behaviour == "prints blank lines":
			for {
				fmt.Println()
			}
		case behaviour == "closes its output":
			os.Stdout.Close()
		case behaviour == "returns a stranger":
			fmt.Println(`{"event":"return","id":99}`)
		case behaviour == "makes a call":
			fmt.Println(`{"event":"call","id":99,"op":"OptionalNone"}`)
		case behaviour == "answers idle early" && e.Kind == history.Idle:
			fmt.Printf(`{"event":"idle"}`+"\n"+`{"event":"return","id":%d}`+"\n", calls)
		case e.Kind == history.Call:
			calls++
		}
	}
	if behaviour == "has a child and stays" {
		hang()
	}
}

// bigCall does not fit in a pipe.
var bigCall = script.Script{Bursts: []script.Burst{{{Call: spec.Call{
	ID: 1, Op: spec.OptionalFromValue, Inputs: []tensor.Tensor{tensor.Scalar(strings.Repeat("x", 1<<20))},
}}}}}

const patient = time.Minute

func TestBrokenAdapters(t *testing.T) {
	for _, test := range []struct {
		behaviour string
		timeout   time.Duration
		want      string
	}{
		{"dies at once", patient, "it ended before its input did (exit status 7)"},
		{"dies at once", patient, "\n  noise\n  no module named \\x1b[31mtf"},
		{"dies", patient, "(exit status 0)\nthe end of its standard error:\n  out of cheese"},
		{"echoes", patient, `its answer to begin is wrong: "ops"`},
		{"claims an unknown op", patient, `unknown op "Queue"`},
		{"prints junk", patient, `it wrote "hello \x1b[2J", which is not an event`},
		{"prints an endless line", patient, "past the line size limit"},
		{"closes its output", patient, "it closed its standard output"},
		{"returns a stranger", patient, "a return for call 99, which is not open"},
		{"makes a call", patient, "an unasked call event"},
		{"answers idle early", patient, "it answers idle too early"},
		{"is silent", 50 * time.Millisecond, "it has not answered"},
		{"prints blank lines", 50 * time.Millisecond, "it has not answered"},
		{"never reads", 50 * time.Millisecond, "within 50ms"},
	} {
		t.Run(test.behaviour, func(t *testing.T) {
			t.Parallel()
			p, err := adapter.Start(t.Context(), command(test.behaviour), patient, test.timeout)
			if err == nil {
				defer p.Close()
				_, err = p.Run(t.Context(), bigCall, runner.Options{IdleRecheck: patient})
				if _, again := p.Run(t.Context(), bigCall, runner.Options{}); again != err {
					t.Errorf("a second run gives %v, want the first error", again)
				}
			}
			if err == nil || !strings.HasPrefix(err.Error(), "broken adapter: ") || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("the error is %v, want a broken adapter and %q", err, test.want)
			}
			if len(err.Error()) > 1000 || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("the error is not fit for a terminal: %q", err)
			}
		})
	}
}

func TestAdapterThatDoesNotStart(t *testing.T) {
	for want, argv := range map[string][]string{
		"the command is empty":             nil,
		"no-such-adapter":                  {"no-such-adapter"},
		"has not answered begin within 1m": command("hangs"),
	} {
		if _, err := adapter.Start(t.Context(), argv, time.Millisecond, patient); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start(%q) = %v, want %q", argv, err, want)
		}
	}
}

func TestEndOfContextIsNotTheAdaptersFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p, err := adapter.Start(ctx, command("is silent"), patient, patient)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	cancel()
	if _, err := p.Run(ctx, bigCall, runner.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("Run = %v, want context.Canceled", err)
	}
}

func TestBothEndsAgree(t *testing.T) {
	p, err := adapter.Start(t.Context(), command("good"), patient, patient)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for seed := range 30 {
		c, cfg := rand.New(rand.NewPCG(uint64(seed), 0)).IntN, workload.Config{Seeded: true, Dialect: spec.Dialect(seed % 2)}

		s := cfg.Generate(c, workload.Style{})
		record, err := p.Run(t.Context(), s, runner.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if d := script.Compare(record.History, script.Expect(s), true); d != nil || !record.History.Stepped() {
			t.Fatalf("seed %d: the run is not the model's: %+v", seed, d)
		}

		cfg.Family = workload.Counters // whose calls are never dropped
		s = cfg.Generate(c, workload.Style{Racing: true})
		if record, err = p.Run(t.Context(), s, runner.Options{}); err != nil {
			t.Fatal(err)
		}
		if h := record.History; h.Validate() != nil || h.Stepped() || len(h.Events) < 2*s.Calls() {
			t.Fatalf("seed %d: want a well-formed history in which all %d calls return and some race: %+v", seed, s.Calls(), h.Events)
		}
	}
}
