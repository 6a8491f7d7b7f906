package tie

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec"
)

// A token is one item of the notation in the package comment.
type token struct {
	id         int
	word       string
	numbers    []int64
	elements   []int
	priorities []int64 // those of elements, if the table gives them here
}

func (t token) equal(u token) bool {
	return t.id == u.id && t.word == u.word && slices.Equal(t.numbers, u.numbers) && slices.Equal(t.elements, u.elements)
}

func (t token) String() string {
	text := t.word
	if t.word != "open" && t.word != "closed" && t.word != "flush" {
		text = fmt.Sprintf("%d:%s", t.id, t.word)
	}
	if len(t.numbers) > 0 {
		text += "(" + strings.Trim(fmt.Sprint(t.numbers), "[]") + ")"
	}
	if len(t.elements) > 0 {
		text += fmt.Sprint(t.elements)
	}
	return strings.ReplaceAll(text, " ", ",")
}

// tokens parses text. Programs write the tables, so a bad one just panics.
func tokens(text string) []token {
	all := make([]token, 0, strings.Count(text, " ")+1)
	for field := range strings.FieldsSeq(text) {
		var t token
		if id, rest, ok := strings.Cut(field, ":"); ok {
			t.id, field = int(number(id)), rest
		}
		field, elements, _ := strings.Cut(field, "[")
		word, numbers, _ := strings.Cut(field, "(")
		t.word = word
		if numbers != "" {
			for n := range strings.SplitSeq(strings.TrimSuffix(numbers, ")"), ",") {
				t.numbers = append(t.numbers, number(n))
			}
		}
		if elements != "" {
			t.elements = make([]int, 0, strings.Count(elements, ",")+1)
			for e := range strings.SplitSeq(strings.TrimSuffix(elements, "]"), ",") {
				e, priority, ranked := strings.Cut(e, "p")
				t.elements = append(t.elements, int(number(e)))
				if ranked {
					t.priorities = append(t.priorities, number(priority))
				}
			}
		}
		all = append(all, t)
	}
	return all
}

// number reads a decimal. One of 2^63 or more wraps round, as seeds do.
func number(text string) int64 {
	digits, negative := strings.CutPrefix(text, "-")
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		panic(err)
	}
	if negative {
		return -int64(n)
	}
	return int64(n)
}

// A config is what a heading says.
type config struct {
	kind            spec.Op
	dialect         spec.Dialect
	capacity, floor int64
	seed, seed2     int64
	atomic          bool
}

func heading(line string) (c config, ok bool) {
	line, ok = strings.CutPrefix(line, "queue ")
	if !ok {
		return c, false
	}
	for _, t := range tokens(line) {
		switch t.word {
		case "fifo":
			c.kind = spec.FIFOQueue
		case "priority":
			c.kind = spec.PriorityQueue
		case "shuffle":
			c.kind, c.floor = spec.RandomShuffleQueue, t.numbers[0]
		case "seeds":
			c.seed, c.seed2 = t.numbers[0], t.numbers[1]
		case "capacity":
			c.capacity = t.numbers[0]
		case "tf0":
			c.dialect = spec.TF0
		case "atomic":
			c.atomic = true
		}
	}
	return c, true
}

// A step is an action, and what a formal model says comes of it.
type step struct {
	action    token
	cancelled bool    // the call arrives already cancelled
	ended     []token // in order of id
	state     []token // open or closed, then the parked calls
	draws     []token
}

// parseStep reads the last three columns of a row.
func parseStep(text string) step {
	action, text, _ := strings.Cut(text, "|")
	ended, state, _ := strings.Cut(text, "|")
	words := tokens(action)
	s := step{action: words[0], cancelled: len(words) > 1, state: tokens(state)}
	for _, t := range tokens(ended) {
		if t.word == "draw" {
			s.draws = append(s.draws, t)
		} else {
			s.ended = append(s.ended, t)
		}
	}
	return s
}

func (s step) isCall() bool { return s.action.word != "cancel" && s.action.word != "flush" }

func (s step) String() string {
	action := s.action.String()
	if s.cancelled {
		action += " cancelled"
	}
	return fmt.Sprintf("%s | %s | %s", action, join(s.ended), join(s.state))
}

func join(all []token) string {
	var texts []string
	for _, t := range all {
		texts = append(texts, t.String())
	}
	return strings.Join(texts, " ")
}

func sortByID(all []token) { slices.SortFunc(all, func(t, u token) int { return t.id - u.id }) }

// readTable returns the lines of a table, of which there is at least one.
func readTable(t *testing.T, path string) []string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	var lines []string
	scanner := bufio.NewScanner(r)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	if scanner.Err() != nil || len(lines) == 0 {
		t.Fatalf("%s: read %d lines, error %v", path, len(lines), scanner.Err())
	}
	return lines
}
