package testrun

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Field returns lines of a report, with a label before the first. It is empty if the text is.
func Field(label, text string) string {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return ""
	}
	return fmt.Sprintf("  %-8s%s\n", label+":", strings.ReplaceAll(text, "\n", "\n          "))
}

// Count returns "1 history" or "2 histories".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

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
	case utf8.ValidString(body) && !strings.ContainsFunc(body, func(r rune) bool { return !strconv.IsPrint(r) }):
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
