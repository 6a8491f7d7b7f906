package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/driving/harness"
)

// switchesMark marks, in the log that rapid copies into a fail file, a failure that takes switches.
const switchesMark = "only sluice test is sure to repeat this failure of "

func (s *suite) schedulerMark(t harness.Trial) string {
	if t.Script.Switches() == 0 {
		return ""
	}
	return fmt.Sprintf("          (%s%s)\n", switchesMark, s.test)
}

// checkFailFiles sees to it that rapid's replay of such a failure does not pass in
// silence. One that the user has asked for is an error.
func (s *suite) checkFailFiles() error {
	marked := func(file string) bool {
		data, _ := os.ReadFile(file)
		return strings.Contains(string(data), switchesMark+s.test+")")
	}
	if file := flag.Lookup("rapid.failfile").Value.String(); marked(file) {
		return fmt.Errorf("%s takes switches between goroutines: %w", file, errNeedsControl)
	}
	files, _ := filepath.Glob(filepath.Join("testdata", "rapid", "*", "*.fail"))
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return !marked(file) }) {
		fmt.Fprintf(os.Stderr, "%s: %s takes switches between goroutines, so only sluice test can repeat it\n", s.test, file)
	}
	return nil
}
