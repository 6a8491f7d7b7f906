package conformance

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/vectors"
)

// A vectorFile holds recordings, which are read when they are first needed.
type vectorFile struct {
	name string
	load func() ([]*history.History, error)
}

var vectorFiles = sync.OnceValues(func() ([]vectorFile, error) {
	paths, err := fs.Glob(vectors.FS(), "*/*.jsonl*")
	var files []vectorFile
	for _, p := range paths {
		if name, _, _ := strings.Cut(path.Base(p), "."); name != "queue-racing" && !strings.HasSuffix(name, "-illegal") { // which cannot be replayed
			files = append(files, vectorFile{name, sync.OnceValues(func() ([]*history.History, error) { return vectors.Load(p) })})
		}
	}
	return files, err
})

// addVectors adds a part for each file of recordings that concerns the subject.
func (s *suite) addVectors(rules Rules, o offer) error {
	files, err := vectorFiles()
	for _, file := range files {
		// The dialects differ only in their queues.
		tf0 := file.name == "dialect-tf0"
		queues := tf0 || strings.HasPrefix(file.name, "queue-")
		if queues && tf0 != (rules.Dialect == spec.TF0) || !queues && o.plain {
			continue
		}
		s.parts = append(s.parts, part{name: "vectors/" + file.name, run: func(t *testing.T, count *tally) error {
			recordings, err := file.load()
			if err != nil {
				return err
			}
			for _, want := range recordings {
				if !want.Stepped() {
					continue
				}
				if !o.canPlay(want) {
					count.skipped++
				} else if err := s.replay(t, want, rules, count); err != nil {
					return err
				}
			}
			return nil
		}})
	}
	return err
}

// canPlay reports whether the subject has all that h needs.
func (o offer) canPlay(h *history.History) bool {
	if o.plain && !plain(h) {
		return false
	}
	for _, family := range workload.Families(nil) {
		lacks := func(e history.Event) bool {
			return e.Kind == history.Call && !slices.Contains(o.ops[family], e.Call.Op)
		}
		if !slices.ContainsFunc(h.Events, lacks) {
			return true
		}
	}
	return false
}

// replay takes the steps of a recording. The judge decides on a run that differs
// from it, which may be right if the order is free or the subject is opaque.
func (s *suite) replay(t *testing.T, want *history.History, rules Rules, count *tally) error {
	sc := script.FromHistory(want)
	sc.Dialect = rules.Dialect
	got, fault := s.run(t, synctestBubble(t), sc, 0)
	if fault == nil && !s.Opaque && got.Stepped() && script.Compare(got, want, rules.Messages) == nil {
		count.legal++
		return nil
	}
	return s.assess(t, &finding{sc, got, fault}, count)
}
