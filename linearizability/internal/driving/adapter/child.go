// Package adapter speaks both ends of the adapter protocol, by which sluice
// drives an implementation in another process: a [Process] is the driver's end,
// and [Serve] the adapter's. The protocol is described in docs/adapters.md.
package adapter

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

const (
	// exitGrace is how long an adapter gets to leave by itself once its input
	// has ended.
	exitGrace = 2 * time.Second
	// drainGrace is how long to go on reading after it has left. Its pipes stay
	// open if it has a child that is out of reach.
	drainGrace = 250 * time.Millisecond
)

// A child is a running program. Nothing that it does or fails to do can block
// the goroutine that uses it, because each of its pipes has a goroutine of its own.
type child struct {
	cmd    *exec.Cmd
	stdout *os.File      // our end
	input  chan []byte   // closing it ends the program's input
	lines  chan []byte   // closed at the end of its output
	gone   chan struct{} // closed once it has exited and its stderr is read
	quit   chan struct{} // closed when its output is no longer wanted
	stderr tail

	overlong bool // lines was closed because of a line that is too long
}

func startChild(command []string) (*child, error) {
	if len(command) == 0 {
		return nil, errors.New("the command is empty")
	}
	c := &child{
		cmd:   exec.Command(command[0], command[1:]...),
		input: make(chan []byte, 64),
		lines: make(chan []byte, 64),
		gone:  make(chan struct{}),
		quit:  make(chan struct{}),
	}
	// StdoutPipe will not do: Wait closes it, read or not.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	c.stdout, c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = stdout, theirs, &c.stderr, drainGrace
	isolate(c.cmd)
	stdin, err := c.cmd.StdinPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	go c.write(stdin)
	go c.read()
	go c.wait()
	return c, nil
}

func (c *child) write(stdin io.WriteCloser) {
	defer stdin.Close()
	for data := range c.input {
		stdin.Write(data) // a program that has stopped reading is found out by its silence
	}
}

func (c *child) read() {
	defer close(c.lines)
	r := bufio.NewReaderSize(c.stdout, 64<<10)
	for err := error(nil); err == nil; {
		var line, part []byte
		for err = bufio.ErrBufferFull; err == bufio.ErrBufferFull; line = append(line, part...) {
			part, err = r.ReadSlice('\n')
			if c.overlong = len(line)+len(bytes.TrimRight(part, "\r\n")) > history.MaxLineBytes; c.overlong {
				return
			}
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			select {
			case c.lines <- line:
			case <-c.quit:
			}
		}
	}
}

func (c *child) wait() {
	defer close(c.gone)
	c.cmd.Wait() // its outcome is in ProcessState
	killGroup(c.cmd)
}

// stop ends the program's input, gives it a while to leave, and then kills it
// with all that it has started.
func (c *child) stop(grace time.Duration) {
	close(c.input)
	close(c.quit)
	if !within(grace, c.gone) {
		c.cmd.Process.Kill()
		<-c.gone
	}
	c.stdout.Close()
}

// within reports whether done is closed before the time is up.
func within(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

// How much of an adapter's standard error is kept.
const (
	tailBytes = 4 << 10
	tailLines = 20
)

// A tail keeps the end of what is written to it. It is read only once the program is gone.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(0, len(all)-tailBytes):]
	return len(p), nil
}

// String returns the last lines, ready to follow an error message.
func (t *tail) String() string {
	text := strings.TrimSpace(string(*t))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	var b strings.Builder
	b.WriteString("\nthe end of its standard error:")
	for _, line := range lines[max(0, len(lines)-tailLines):] {
		fmt.Fprintf(&b, "\n  %s", spec.Printable(strings.TrimSuffix(line, "\r")))
	}
	return b.String()
}
