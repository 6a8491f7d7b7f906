// Package vectors embeds what real TensorFlow and Random123 did, so that any
// implementation can be compared with them without installing either.
//
//	histories, err := vectors.Stepped()
//
// Recorded results are never edited. Each history and each JSON file names its
// source, and docs/tensorflow.md says how to record them again.
package vectors

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec/history"
)

//go:embed recorded formal
var files embed.FS

// FS returns the embedded files. The folder "recorded" holds histories, which
// end in .jsonl or .jsonl.gz, and known answers, which end in .json. The folder
// "formal" holds the model checker's counterexamples, of which only those in a
// file that ends in -illegal.jsonl are illegal.
func FS() fs.FS { return files }

// Load returns the histories in one file of [FS], such as
// "recorded/queue-edges.jsonl.gz". The caller owns them.
func Load(file string) ([]*history.History, error) {
	f, err := files.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return history.ReadAll(f, file)
}

// All returns every embedded history that is legal.
func All() ([]*history.History, error) {
	names, err := fs.Glob(files, "*/*.jsonl*")
	if err != nil {
		return nil, err
	}
	var all []*history.History
	for _, name := range names {
		if strings.HasSuffix(name, "-illegal.jsonl") {
			continue
		}
		histories, err := Load(name)
		if err != nil {
			return nil, err
		}
		all = append(all, histories...)
	}
	return all, nil
}

// Stepped returns the legal histories that are stepped, and so can be
// replayed on another implementation.
func Stepped() ([]*history.History, error) {
	all, err := All()
	return slices.DeleteFunc(all, func(h *history.History) bool { return !h.Stepped() }), err
}
