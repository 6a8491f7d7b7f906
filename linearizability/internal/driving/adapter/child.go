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
	"sync"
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
	pipes  []*os.File    // our ends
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
	// The pipes of package exec will not do: Wait closes them, read or not.
	var ends [3][2]*os.File
	for i := range ends {
		ours, theirs, err := os.Pipe()
		if err != nil {
			c.closePipes()
			return nil, err
		}
		if i == 0 {
			ours, theirs = theirs, ours
		}
		defer theirs.Close()
		ends[i], c.pipes = [2]*os.File{ours, theirs}, append(c.pipes, ours)
	}
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = ends[0][1], ends[1][1], ends[2][1]
	isolate(c.cmd)
	if err := c.cmd.Start(); err != nil {
		c.closePipes()
		return nil, err
	}
	go c.write(ends[0][0])
	go c.read(ends[1][0])
	go c.wait(ends[2][0])
	return c, nil
}

func (c *child) write(stdin *os.File) {
	defer stdin.Close()
	for data := range c.input {
		stdin.Write(data) // a program that has stopped reading is found out by its silence
	}
}

func (c *child) read(stdout io.Reader) {
	defer close(c.lines)
	r := bufio.NewReaderSize(stdout, 64<<10)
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

func (c *child) wait(stderr io.Reader) {
	defer close(c.gone)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		io.Copy(&c.stderr, stderr)
	}()
	c.cmd.Wait() // its outcome is in ProcessState
	killGroup(c.cmd)
	within(drainGrace, copied)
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
	c.closePipes()
}

func (c *child) closePipes() {
	for _, p := range c.pipes {
		p.Close()
	}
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

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailBytes):]
	return len(p), nil
}

// String returns the last lines, ready to follow an error message.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.data))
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
