package tie

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
)

// A trial is one row of a table, with the steps that lead to it from a new queue.
// Calls and elements are each numbered from 0, in order of arrival. Only the last
// step is compared, since each of the others is the last of another trial.
type trial struct {
	config
	steps      []step
	priorities []int64 // of each element
	calls      int
	singly     bool // batches of 1 use Enqueue and Dequeue
}

func (t trial) last() step { return t.steps[len(t.steps)-1] }

// state returns the state after the last step.
func (t trial) state() []token {
	if len(t.steps) == 0 {
		return []token{{word: "open"}}
	}
	return t.last().state
}

// then returns t with one more step.
func (t trial) then(s step) trial {
	sortByID(s.ended)
	t.steps = append(slices.Clip(t.steps), s)
	t.priorities = slices.Concat(t.priorities, make([]int64, len(s.action.elements)))
	for _, column := range [][]token{{s.action}, s.ended, s.state} {
		for _, token := range column {
			for i, priority := range token.priorities {
				t.priorities[token.elements[i]] = priority
			}
		}
	}
	if s.isCall() {
		t.calls++
	}
	return t
}

// isSingle reports whether an action could be an Enqueue or a Dequeue.
func isSingle(action token) bool {
	return len(action.elements) == 1 || action.word == "many" && action.numbers[0] == 1
}

func (t trial) String() string {
	text := fmt.Sprintf("%+v, priorities %v, singly %v", t.config, t.priorities, t.singly)
	for _, s := range t.steps {
		text += "\n\t" + s.String()
	}
	return text
}

// coqTrials yields a trial for each row of Coq's runs.
func coqTrials(lines []string) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		var t trial
		for _, line := range lines {
			if c, ok := heading(line); ok {
				t = trial{config: c}
			} else if t = t.then(parseStep(line)); !yield(t) {
				return
			}
		}
	}
}

// spinTrials yields a trial for each of Spin's transitions that can be reached
// from a new queue, breadth first.
func spinTrials(lines []string) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		var starts []trial
		rowsFrom := map[string][]string{}
		for _, line := range lines {
			if c, ok := heading(line); ok {
				starts = append(starts, trial{config: c})
			} else {
				from, _, _ := strings.Cut(line, "|")
				rowsFrom[from] = append(rowsFrom[from], line)
			}
		}
		unvisited := map[string]string{} // from the shape of a state to its text
		for from := range rowsFrom {
			dialect, state, _ := strings.Cut(from, " ")
			unvisited[dialect+shape(tokens(state))] = from
		}

		type visit struct {
			trial trial
			from  string
		}
		var todo []visit
		reach := func(t trial) {
			key := t.dialect.String() + shape(t.state())
			if from, ok := unvisited[key]; ok {
				todo = append(todo, visit{t, from})
				delete(unvisited, key)
			}
		}
		for _, t := range starts {
			reach(t)
		}
		seeds := seedFinder{}
		for ; len(todo) > 0; todo = todo[1:] {
			v := todo[0]
			names := namesIn(v.from, v.trial)
			for _, row := range rowsFrom[v.from] {
				t := v.trial.then(names.translate(parseStep(row[len(v.from)+1:]), v.trial))
				if t.kind == spec.RandomShuffleQueue {
					t.seed = seeds.find(t.steps)
				}
				if !yield(t) {
					return
				}
				reach(t)
			}
		}
	}
}

// shape describes a state without the numbers of its calls and elements.
func shape(state []token) string {
	var text []byte
	for _, t := range state {
		text = append(append(text, t.word...), byte(len(t.elements)))
		for _, n := range slices.Concat(t.numbers, t.priorities) {
			text = strconv.AppendInt(append(text, ' '), n, 10)
		}
	}
	return string(text)
}

// names maps the numbers in one of Spin's rows to those of a trial.
type names struct {
	calls    [8]int
	elements [32]int
}

// namesIn pairs the first column of a row with the state that t has reached.
func namesIn(from string, t trial) (n names) {
	state := t.state()
	for i, token := range tokens(from)[1:] {
		if i > 0 {
			n.calls[token.id] = state[i].id
		}
		for j, e := range token.elements {
			n.elements[e] = state[i].elements[j]
		}
	}
	return n
}

// translate renumbers s, in place, to follow t.
func (n names) translate(s step, t trial) step {
	if s.isCall() {
		n.calls[s.action.id] = t.calls
	}
	for i, e := range s.action.elements {
		n.elements[e] = len(t.priorities) + i
	}
	rename := func(t *token) {
		if t.word != "open" && t.word != "closed" {
			t.id = n.calls[t.id]
		}
		for i, e := range t.elements {
			t.elements[i] = n.elements[e]
		}
	}
	rename(&s.action)
	for _, column := range [][]token{s.ended, s.state} {
		for i := range column {
			rename(&column[i])
		}
	}
	return s
}

// A seedFinder remembers the seed for each sequence of draws.
type seedFinder map[string]int64

// find returns the least positive seed whose stream makes the draws of steps.
func (f seedFinder) find(steps []step) int64 {
	var draws []byte // pairs of index and length
	for _, s := range steps {
		for _, d := range s.draws {
			draws = append(draws, byte(d.numbers[0]), byte(d.numbers[1]))
		}
	}
	for seed := int64(1); f[string(draws)] == 0; seed++ {
		stream, rest := philox.NewStream(uint64(seed), 0), draws
		for len(rest) > 0 && stream.Uint32()%uint32(rest[1]) == uint32(rest[0]) {
			rest = rest[2:]
		}
		if len(rest) == 0 {
			f[string(draws)] = seed
		}
	}
	return f[string(draws)]
}
