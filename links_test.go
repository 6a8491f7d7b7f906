package sluice_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestMarkdownLinksResolve(t *testing.T) {
	for _, file := range files(t) {
		if path.Ext(file) == ".md" {
			for _, link := range brokenLinks(t, os.DirFS("."), file) {
				t.Errorf("%s: the link to %s leads nowhere", file, link)
			}
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	fsys := fstest.MapFS{
		"a.md": {Data: []byte("# Python's `seed_2`, again\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"docs/b.md": {Data: []byte("# Top\n" +
			"[good](../a.md#pythons-seed_2-again) [good](../a.md#twice-1) [good](#top) [good](../docs/)\n" +
			"[elsewhere](https://example.com/x.md) `New[T](code)`\n" +
			"[bad](a.md) [`bad`](../a.md#comment) [bad](#twice)\n" +
			"```go\nNew[T](code)\n```\n" +
			"[bad]: c.md\n")},
	}
	want := []string{"a.md", "../a.md#comment", "#twice", "c.md"}
	if diff := cmp.Diff(want, brokenLinks(t, fsys, "docs/b.md")); diff != "" {
		t.Errorf("broken links (-want +got):\n%s", diff)
	}
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`(?m)(?:\]\(|^\[[^\]^]+\]: +)([^\s)]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*\S)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// brokenLinks returns the relative links in a page whose file or heading is missing.
func brokenLinks(t *testing.T, fsys fs.FS, page string) []string {
	t.Helper()
	var broken []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, fsys, page), ""), -1) {
		u, err := url.Parse(match[1])
		if err != nil || !u.IsAbs() && !resolves(t, fsys, page, u) {
			broken = append(broken, match[1])
		}
	}
	return broken
}

func resolves(t *testing.T, fsys fs.FS, page string, u *url.URL) bool {
	t.Helper()
	target := page
	if u.Path != "" {
		target = path.Join(path.Dir(page), u.Path)
	}
	if _, err := fs.Stat(fsys, target); err != nil {
		return false
	}
	return u.Fragment == "" || path.Ext(target) != ".md" || slices.Contains(anchors(prose(t, fsys, target)), u.Fragment)
}

// anchors returns the names that GitHub gives to the headings in text.
func anchors(text string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		name := base
		for n := 1; slices.Contains(names, name); n++ {
			name = fmt.Sprint(base, "-", n)
		}
		names = append(names, name)
	}
	return names
}

// prose returns a page without its code blocks.
func prose(t *testing.T, fsys fs.FS, page string) string {
	t.Helper()
	text, err := fs.ReadFile(fsys, page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}
