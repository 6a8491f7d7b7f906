package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice/sluice/linearizability"
)

// writePage writes the timeline of a run's nth history, if --html asks for it,
// and returns its path.
func (c *checkCommand) writePage(ctx context.Context, n int, r checked) (string, error) {
	if c.html == "" {
		return "", nil
	}
	path := filepath.Join(c.html, pageName(n, r.Name))
	if err := writeNew(path, func(w io.Writer) error { return linearizability.WriteHTML(ctx, w, r.History(), r.report, c.options) }); err != nil {
		return "", err
	}
	return path, nil
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9_=]+`)

// pageName returns a file name that is safe on any system, whatever the history
// is called. The number keeps apart names that are, or become, the same.
func pageName(n int, name string) string {
	name = strings.Trim(unsafeInFileName.ReplaceAllString(fmt.Sprintf("%.80s", name), "-"), "-")
	return strings.TrimSuffix(fmt.Sprintf("%04d-%s", n, name), "-") + ".html"
}
