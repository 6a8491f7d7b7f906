package bubble

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// A stuck is the panic with which synctest.Test ends if goroutines stay blocked.
type stuck struct{ text string }

func (s *stuck) Error() string { return s.text }
func (*stuck) RuntimeError()   {}

// fail reports a failure, and ends the test.
func (b *bubble) fail(v verdict) {
	report := func() {
		text := fmt.Sprintf("schedule %d (seed %d): %s", v.run, b.Seed, v.failure.describe())
		if v.file != "" {
			text = "a saved schedule: " + v.failure.describe()
		}
		io.WriteString(b.t.Output(), text+testrun.Field("note", v.note)+b.again(v))
	}
	if r := v.failure.result; r == schedule.Blocked || r == leaked {
		// A test may expect the panic, and recover it.
		s := &stuck{string(r)}
		b.Catch(b.t, func(value any) bool {
			if value == any(s) {
				b.Hold(b.t, nil)
				report()
			}
			return value == any(s)
		})
		b.Hold(b.t, func() {
			b.doubt("the test recovers from a deadlock and then fails, but not if its bubble runs only once: it may keep state", v.failure.describe())
		})
		panic(s)
	}
	report()
	b.t.FailNow()
}

// again saves a failure, and returns the lines that say where, and how to repeat it.
func (b *bubble) again(v verdict) string {
	if v.failure.released {
		return testrun.Again(true, b.t.Name(), fmt.Sprint("-sluice.seed=", b.Seed))
	}
	file, err := v.file, error(nil)
	if file == "" {
		file, err = b.save(v.failure)
	}
	if err != nil {
		return testrun.Field("saved", "nowhere: "+err.Error()) + testrun.Again(true, b.t.Name(), fmt.Sprint("-sluice.seed=", b.Seed))
	}
	return testrun.Field("saved", testrun.ShellWords(testrun.InPackage(file))) + testrun.Again(true, b.t.Name(), "-sluice.schedule="+file)
}

// describe says how a run has failed, and what has led there.
func (o *outcome) describe() string {
	headline, stack, _ := strings.Cut(o.panic, "\n")
	if o.result != panicked {
		headline = string(o.result)
	}
	text := headline + "\n" + testrun.Field("log", o.logs) + testrun.Field("stack", stack)
	if o.locks != nil {
		text += testrun.Field("locks", o.locks())
	}
	if o.goroutines != nil {
		text += testrun.Field("left", o.goroutines())
	}
	if o.story != nil && len(o.switches) > 0 {
		text += testrun.Field("order", o.story())
	} else if o.story != nil {
		text += testrun.Field("order", "no switch is needed: each goroutine runs until it blocks, in the order in which they became ready")
	}
	return text
}

// printable keeps a panic's value on one line, and its escapes from the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

var (
	frame = regexp.MustCompile(`(?m)^(\S.*?)(?:\([^()]*\))?(?: in goroutine \d+)?\n\t(.*?)(?: \+0x\w+)?$`)
	alien = regexp.MustCompile(`^(created by )?(sluice\.invalid/|runtime[./]|testing[./]|internal/sync\.|panic$)`)
)

// ownFrames returns a stack with a line for each frame, but for those of sluice and of the runtime.
func ownFrames(stack string) string {
	var text strings.Builder
	for _, match := range frame.FindAllStringSubmatch(stack, -1) {
		if !alien.MatchString(match[1]) {
			fmt.Fprintf(&text, "%s at %s\n", match[1], match[2])
		}
	}
	return text.String()
}
