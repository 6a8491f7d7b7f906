package schedule

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// A place is a site for a report. The origin is where its goroutine was started,
// which stands in for the caller of a function that has none.
type place struct{ site, origin *site }

// String is like "q.mu.Lock at queue.go:31". It takes the words from the source
// file if that is at hand.
func (p place) String() string {
	if p.site == nil {
		return ""
	}
	at := p.site
	if at.file == "" && p.origin != nil {
		at = p.origin
	}
	if at.file == "" {
		return p.site.words("")
	}
	source, _ := os.ReadFile(at.file)
	line := ""
	if lines := strings.Split(string(source), "\n"); at.line >= 1 && at.line <= len(lines) {
		line = lines[at.line-1]
	}
	return fmt.Sprintf("%s at %s:%d", p.site.words(line), path.Base(at.file), at.line)
}

// from is like " (from pool.go:12)", for the site that has started a goroutine.
func (s *site) from() string {
	if s.file == "" {
		return ""
	}
	return fmt.Sprintf(" (from %s:%d)", path.Base(s.file), s.line)
}

// operand matches an expression like q.lines[i].first().c.
const operand = `[\pL\d_](?:[\pL\d_.]|\[[^\]]*\]|\(\))*`

// spellings has, for each of the language's own operations, a pattern whose first
// group finds it in a line, and the words for that and for a line without it.
var spellings = map[protocol.Op]struct{ pattern, found, otherwise string }{
	protocol.OpSend:    {`(` + operand + `) <- `, "the send on %s", "a send"},
	protocol.OpReceive: {`((?:<-|range )` + operand + `)`, "%s", "a receive"},
	protocol.OpClose:   {`(close\(` + operand + `\))`, "%s", "close"},
	protocol.OpLen:     {`(len\(` + operand + `\))`, "%s", "len"},
	protocol.OpSelect:  {`(select)`, "%s", "select"},
	protocol.OpGo:      {`(go)`, "%s", "go"},
}

// words says what the operation is, as the caller's line spells it.
func (s *site) words(line string) string {
	// Like "sync.Mutex.Lock".
	function := strings.NewReplacer("(*", "", ")", "", "[...]", "", ".Sluice", ".").Replace(path.Base(s.function))
	name := function[strings.LastIndex(function, ".")+1:]
	spelling, native := spellings[s.op]
	switch closure := strings.HasPrefix(name, "func") || strings.Trim(name, "0123456789") == ""; {
	case function == "runtime.block":
		return "select {}"
	case native && strings.HasPrefix(function, "runtime."):
	case closure && s.op == protocol.OpCancel && strings.Contains(function, "AfterFunc"), closure && s.op == protocol.OpOnce && strings.Contains(function, "AfterFunc"):
		return "the stop of context.AfterFunc"
	case strings.HasPrefix(function, "sync.WaitGroup.Go.") && s.op == protocol.OpWrite:
		return "the end of WaitGroup.Go"
	case s.op == protocol.OpCancel && strings.HasPrefix(function, "testing."):
		return "the cancel of t.Context"
	case closure && s.op == protocol.OpOnce:
		return "a function from sync.OnceFunc"
	case closure && s.op == protocol.OpCancel:
		return "cancel"
	case closure:
		return function
	default:
		spelling.pattern, spelling.found, spelling.otherwise = `((?:`+operand+`\.)?\b`+regexp.QuoteMeta(name)+`)\b`, "%s", function
	}
	words := spelling.otherwise
	if match := regexp.MustCompile(spelling.pattern).FindStringSubmatch(line); match != nil {
		words = fmt.Sprintf(spelling.found, match[1])
	}
	if function == "sync.Cond.Wait" && s.op != protocol.OpWait {
		return "the return from " + words
	}
	return words
}
