//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
)

// The tests here need sluice as a process of its own, which the test binary can be.

const asSluice = "SLUICE_TEST_AS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asSluice) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A process is sluice with an adapter that holds a pipe open while it lives.
type process struct {
	*exec.Cmd
	output  bytes.Buffer
	witness *os.File // ends when the adapter has gone
}

// start runs sluice on the example adapter, edited.
func start(t *testing.T, prefix string, stdout *os.File, args []string, edits ...string) *process {
	t.Helper()
	dir := t.TempDir()
	fifo := filepath.Join(dir, "witness")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	adapter := exampleAdapter(t, append(edits, "Json = ",
		"import os, signal, time\nwitness = open(os.environ['WITNESS'], 'w')\nJson = ")...)
	p := &process{Cmd: exec.CommandContext(t.Context(), "sh", "-c", prefix+"exec "+testrun.ShellWords(slices.Concat(os.Args[:1], args, []string{"--adapter", adapter})...))}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asSluice+"=1", "WITNESS="+fifo), &p.output, &p.output
	if stdout != nil {
		p.Stdout = stdout
	}
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	witness, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { witness.Close() })
	p.witness = witness
	return p
}

func (p *process) want(t *testing.T, status int, text string) {
	t.Helper()
	io.Copy(io.Discard, p.witness)
	if p.Wait(); p.ProcessState.ExitCode() != status || !strings.Contains(p.output.String(), text) {
		t.Errorf("sluice ends with %v and prints\n%s\nwant %d and %q", p.ProcessState, &p.output, status, text)
	}
}

var stress50 = []string{"stress", "--seed", "1", "--histories", "50"}

func TestClosedPipeLosesNoFailureAndLeavesNoAdapter(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	r.Close()
	dir := t.TempDir()
	// Its child would hold the witness open for an hour.
	start(t, "", w, []string{"stress", "--seed", "1", "--out", dir}, "for line in self.putters, self.takers:", "for line in [self.putters]:",
		"queues.clear()", "queues.clear(); hasattr(os, 'forked') or setattr(os, 'forked', os.fork() or time.sleep(3600))").want(t, 2, "broken pipe")
	if saved, _ := filepath.Glob(filepath.Join(dir, "*")); len(saved) != 2 {
		t.Errorf("it saved %q, want the history and its right results", saved)
	}
}

func TestIgnoredHangUpStaysIgnored(t *testing.T) {
	t.Parallel()
	start(t, "trap '' HUP; ", nil, stress50, "queues.clear()", "queues.clear(); os.kill(os.getppid(), signal.SIGHUP)").want(t, 0, "50 legal")
}

// In these two the adapter is the one that lets real time pass, as a stuck one does.
const onFifthBegin = "queues.clear(); os.begun = getattr(os, 'begun', 0) + 1; os.begun == 5 and "

func TestSuspendedRunGoesOn(t *testing.T) {
	t.Parallel()
	suspend := "[os.kill(os.getppid(), signal.SIGSTOP), time.sleep(2.2), os.kill(os.getppid(), signal.SIGCONT), time.sleep(0.05)]"
	start(t, "", nil, append(stress50, "--timeout", "2s"), "queues.clear()", onFifthBegin+suspend).want(t, 0, "50 legal")
}

func TestInterruptNamesTheUnansweredHistory(t *testing.T) {
	t.Parallel()
	hang := "[time.sleep(0.6), os.kill(os.getppid(), signal.SIGTERM), sys.stdin.read(), sys.exit()]"
	start(t, "", nil, append(stress50, "--out", t.TempDir()), "queues.clear()", onFifthBegin+hang).want(t, 2, "in history stress-1-4")
}

func TestShellWordsAreTextInAPOSIXShell(t *testing.T) {
	words := []string{"", "a b", "it's\t;echo no'", "-\x1b[2J%s\\n", "$(no) `no` \"\n*", "ends\n\n", "\t\n", "é\xff\u202e", "~", "#"}
	line := testrun.ShellWords(words...)
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+line).Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], words) {
		t.Errorf("sh reads %s as %q (%v), want %q", line, got, err, words)
	}
	if flat := strings.ReplaceAll(line, "\n", ""); spec.Printable(flat) != flat {
		t.Errorf("%q has a control character", line)
	}
}
