package conformance

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/vectors"
)

// A vectorFile holds the stepped recordings of one file.
type vectorFile struct {
	name       string
	recordings []*history.History
}

var vectorFiles = sync.OnceValues(func() (files []vectorFile, err error) {
	paths, err := fs.Glob(vectors.FS(), "*/*.jsonl*")
	for _, p := range paths {
		name, _, _ := strings.Cut(path.Base(p), ".")
		if strings.HasSuffix(name, "-illegal") { // as package vectors defines
			continue
		}
		all, err := vectors.Load(p)
		if err != nil {
			return nil, err
		}
		files = append(files, vectorFile{name, slices.DeleteFunc(all, func(h *history.History) bool { return !h.Stepped() })})
	}
	return files, err
})

// addVectors adds a subtest for each file that has recordings of the subject's
// dialect and families.
func (s *suite) addVectors(rules Rules, o offer) error {
	files, err := vectorFiles()
	for _, file := range files {
		recordings := slices.DeleteFunc(slices.Clone(file.recordings), func(h *history.History) bool {
			// The dialects differ only in their queues.
			queues := slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Kind == history.Call && e.Call.Op.Makes() == spec.Queue })
			return queues && h.Dialect != rules.Dialect || !queues && o.plain
		})
		if len(recordings) == 0 {
			continue
		}
		s.subtests = append(s.subtests, subtest{name: "vectors/" + file.name, run: func(ctx context.Context, count *tally) error {
			for _, recorded := range recordings {
				if !o.hasOpsOf(script.FromHistory(recorded)) || o.plain && !plain(recorded) {
					count.skipped++
					continue
				}
				want := *recorded
				want.Dialect, want.Name = rules.Dialect, fmt.Sprintf("vectors/%s (%s)", file.name, want.Name)
				t, err := s.Replay(ctx, &want, harness.Strictness{Open: rules.AnyOrder || s.Opaque, Messages: rules.Messages})
				if err != nil || !count.add(t) {
					return err
				}
			}
			return nil
		}})
	}
	return err
}

// hasOpsOf reports whether the subject has all the ops that s calls, in one family.
func (o offer) hasOpsOf(s script.Script) bool {
	for _, ops := range o.ops {
		if s.CallsOnly(func(c *spec.Call) bool { return slices.Contains(ops, c.Op) }) {
			return true
		}
	}
	return false
}
