package spec

import (
	"fmt"
	"regexp"
	"strings"
)

// ShellWords returns a command line that any POSIX shell reads back as the given
// words, and that a terminal shows as text.
func ShellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellWord(word)
	}
	return strings.Join(quoted, " ")
}

var bareWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWord(word string) string {
	// A command substitution drops line feeds at its end, so those stay as they are.
	body := strings.TrimRight(word, "\n")
	switch {
	case bareWord.MatchString(word):
		return word
	case Printable(body) == body:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	case body != word:
		return shellWord(body) + shellWord(word[len(body):])
	}
	// Not every shell has $'...', but each has printf.
	var format strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\%-`, b) >= 0 {
			fmt.Fprintf(&format, `\%03o`, b)
		} else {
			format.WriteByte(b)
		}
	}
	return `"$(printf '` + format.String() + `')"`
}
