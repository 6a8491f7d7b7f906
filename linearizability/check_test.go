package linearizability_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// shorthand builds a history from lines such as "call 2 QueueEnqueue on 1 7",
// "return 3 [7,8]", "return 4 CANCELLED", "cancel 4" and "idle". A call's last
// word is its attributes, if it starts with {, and otherwise its int64 input.
func shorthand(t *testing.T, text string) *history.History {
	t.Helper()
	tensors := func(field, word string) string {
		if strings.HasPrefix(word, "[") {
			return fmt.Sprintf(`,%q:[{"dtype":"int64","shape":[%d],"data":%s}]`, field, strings.Count(word, ",")+1, word)
		}
		return fmt.Sprintf(`,%q:[{"dtype":"int64","shape":[],"data":[%s]}]`, field, word)
	}
	var file strings.Builder
	for line := range strings.SplitSeq(strings.ReplaceAll(text, ";", "\n"), "\n") {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		fmt.Fprintf(&file, `{"event":%q`, words[0])
		if len(words) > 1 {
			fmt.Fprintf(&file, `,"id":%s`, words[1])
		}
		for i := 2; i < len(words); i++ {
			switch word := words[i]; {
			case words[0] == "call" && i == 2:
				fmt.Fprintf(&file, `,"op":%q`, word)
			case word == "on":
				i++
				fmt.Fprintf(&file, `,"on":%s`, words[i])
			case word[0] == '{':
				fmt.Fprintf(&file, `,"attrs":%s`, strings.Replace(word, "INT", `"component_types":["int64"],"shapes":[[]]`, 1))
			case 'A' <= word[0] && word[0] <= 'Z':
				fmt.Fprintf(&file, `,"code":%q`, word)
			case words[0] == "call":
				file.WriteString(tensors("inputs", word))
			default:
				file.WriteString(tensors("outputs", word))
			}
		}
		file.WriteString("}\n")
	}
	histories, err := history.ReadAll(strings.NewReader(file.String()), t.Name())
	if err != nil {
		t.Fatal(err)
	}
	return histories[0]
}

const (
	fifo     = `call 1 FIFOQueue {INT,"capacity":2}; return 1;`
	unseeded = `call 1 RandomShuffleQueue {INT}; return 1; call 2 QueueEnqueueMany on 1 [1,2,3]; return 2;`
	seeded   = `call 1 RandomShuffleQueue {INT,"seed":7,"seed2":11}; return 1; call 2 QueueEnqueueMany on 1 [1,2,3]; return 2;`
	twoReads = `call 1 RandomDataset {"seed":1,"seed2":2,"rerandomize_each_iteration":true}; return 1
		call 2 MakeIterator on 1; return 2; call 3 MakeIterator on 1; return 3;`
)

func TestCondition(t *testing.T) {
	for _, c := range []struct {
		name, history string
		opts          linearizability.Options
		undecided     bool
		line          int // of the offence, or 0 if it is legal
		summary       string
	}{
		{name: "an open enqueue may have had its effect",
			history: fifo + `call 2 QueueEnqueue on 1 7; call 3 QueueDequeue on 1; return 3 7`},
		{name: "or none",
			history: fifo + `call 2 QueueEnqueue on 1 7; call 3 QueueDequeue on 1; cancel 3; return 3 CANCELLED`},
		{name: "an open dequeue may have taken an element",
			history: fifo + `call 2 QueueEnqueueMany on 1 [7,8]; return 2; call 3 QueueDequeue on 1; call 4 QueueDequeue on 1; return 4 8`},
		{name: "a cancel may take effect before its call arrives",
			history: fifo + `call 2 QueueEnqueue on 1 7; cancel 2; return 2 CANCELLED`},
		{name: "a cancel may come too late",
			history: fifo + `call 2 QueueEnqueue on 1 7; cancel 2; return 2; cancel 2; call 3 QueueDequeue on 1; return 3 7`},
		{name: "a cancel does not take effect before its line",
			history: fifo + `call 2 QueueDequeue on 1; return 2 CANCELLED; cancel 2`,
			line:    4, summary: "call 2 returned CANCELLED but should still be parked"},
		{name: "lost wake-up",
			history: fifo + `call 2 QueueDequeue on 1; idle; call 3 QueueEnqueue on 1 7; return 3; idle; return 2 7`,
			line:    7, summary: "call 2 is still parked but should have returned 7"},
		{name: "lost cancel",
			history: fifo + `call 2 QueueDequeue on 1; idle; cancel 2; idle`,
			line:    6, summary: "call 2 is still parked but should have returned CANCELLED"},
		{name: "an idle reaches every part",
			history: fifo + `call 2 OptionalNone; call 3 QueueDequeue on 1; idle`,
			line:    5, summary: "call 2 is still parked but should have returned variant{none}"},
		{name: "a cancelled batch does not go back",
			history: fifo + `call 2 QueueEnqueue on 1 7; return 2; call 3 QueueDequeueMany on 1 {"n":2}; idle; cancel 3; return 3 CANCELLED
				call 4 QueueDequeue on 1; return 4 7`,
			line: 10, summary: "call 4 returned 7 but should still be parked"},
		{name: "two handles of one name are one queue",
			history: `call 1 FIFOQueue {INT,"shared_name":"q"}; return 1; call 2 FIFOQueue {INT,"shared_name":"q"}; return 2
				call 3 QueueEnqueueMany on 1 [7,8]; return 3; call 4 QueueDequeue on 2; return 4 8`,
			line: 8, summary: "call 4: QueueDequeue() = 8, want 7"},
		{name: "two private queues are two",
			history: fifo + `call 2 FIFOQueue {INT,"capacity":2}; return 2; call 3 QueueEnqueue on 1 7; return 3; call 4 QueueDequeue on 2; idle`},
		{name: "either of two racing constructors may win",
			history: `call 1 FIFOQueue {INT,"shared_name":"q"}; call 2 FIFOQueue {INT,"shared_name":"q","capacity":1}
				return 1 INVALID_ARGUMENT; return 2; call 3 QueueEnqueueMany on 2 [7,8]; idle`},
		{name: "but not both, if they disagree",
			history: `call 1 RandomShuffleQueue {"component_types":["int32"],"shared_name":"q"}; call 2 RandomShuffleQueue {INT,"shared_name":"q"}; return 2
				call 3 QueueEnqueueMany on 2 [7,8]; return 3; call 4 QueueDequeue on 2; return 4 7; return 1`,
			line: 8, summary: "call 1: RandomShuffleQueue("},
		{name: "an unseeded shuffle gives any element",
			history: unseeded + `call 3 QueueDequeueMany on 1 {"n":3}; return 3 [2,3,1]`},
		{name: "but none twice",
			history: unseeded + `call 3 QueueDequeue on 1; return 3 2; call 4 QueueDequeue on 1; return 4 2`,
			line:    8, summary: "call 4: QueueDequeue() = 2, which no order of steps explains"},
		{name: "a seeded shuffle has one order",
			history: seeded + `call 3 QueueDequeueMany on 1 {"n":3}; return 3 [2,3,1]`,
			line:    6, summary: "call 3: QueueDequeueMany(n=3) = [2 3 1], want "},
		{name: "unless any order is allowed", opts: linearizability.Options{AnyOrder: true},
			history: seeded + `call 3 QueueDequeueMany on 1 {"n":3}; return 3 [2,3,1]`},
		{name: "reads of two iterators are judged if they do not overlap",
			history: twoReads + `call 4 IteratorGetNext on 2; return 4 5`,
			line:    8, summary: "call 4: IteratorGetNext() = 5, want "},
		{name: "and are never illegal if they do", undecided: true,
			history: twoReads + `call 4 IteratorGetNext on 2; call 5 IteratorGetNext on 3; return 4 5; return 5 6`},
		{name: "an illegal part outweighs an undecided one",
			history: twoReads + `call 4 IteratorGetNext on 2; call 5 IteratorGetNext on 3; return 4 5; return 5 6; call 6 OptionalNone; return 6 7`,
			line:    12, summary: "call 6: OptionalNone() = 7, "},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := linearizability.Legal
			if c.undecided {
				want = linearizability.Undecided
			} else if c.line != 0 {
				want = linearizability.Illegal
			}
			v := wantVerdict(t, shorthand(t, c.history), c.opts, want).Violation
			if v != nil && (v.Line != c.line || !strings.HasPrefix(v.Summary, c.summary)) {
				t.Errorf("got line %d: %s\nwant line %d: %s", v.Line, v.Summary, c.line, c.summary)
			}
		})
	}
}

// crowd parks 16 dequeues that may have arrived in any order, and enqueues 7.
func crowd() string {
	text := fifo
	for id := 2; id < 18; id++ {
		text += fmt.Sprintf("call %d QueueDequeue on 1;", id)
	}
	return text + "idle; call 20 QueueEnqueue on 1 7; return 20;"
}

func TestCallsLostInACrowdAreFound(t *testing.T) {
	for ending, want := range map[string]string{
		"idle":                        "call 2 is still parked but should have returned elements",
		"return 9 7; cancel 12; idle": "call 12 is still parked but should have returned CANCELLED",
		"return 9 OUT_OF_RANGE":       "call 9",
		"call 21 QueueIsClosed on 1; return 21 CANCELLED": "call 21: QueueIsClosed() = CANCELLED",
	} {
		v := wantVerdict(t, shorthand(t, crowd()+ending), linearizability.Options{}, linearizability.Illegal).Violation
		if v != nil && !strings.HasPrefix(v.Summary, want) {
			t.Errorf("got %q, want %q", v.Summary, want)
		}
	}
}

// hardHistory is legal in free order. To show that the last two elements leave the
// heap in the wrong order takes every order of the 24 that race before them.
func hardHistory(t *testing.T, more string) *history.History {
	const racers = 24
	text := `call 1 PriorityQueue {INT}; return 1;`
	for _, format := range []string{"call %d QueueEnqueue on 1 %[1]d;", "return %d;", "call 1%02d QueueDequeue on 1; return 1%02[1]d %[1]d;"} {
		for id := 2; id < 2+racers; id++ {
			text += fmt.Sprintf(format, id)
		}
	}
	h := shorthand(t, text+`call 50 QueueEnqueue on 1 50; return 50; call 51 QueueEnqueue on 1 51; return 51; call 52 QueueDequeue on 1; return 52 51;`+more)
	for i := range h.Events {
		if e := &h.Events[i]; len(e.Result.Outputs) > 0 {
			e.Result.Outputs = slices.Insert(e.Result.Outputs, 0, tensor.Scalar[int64](0))
		} else if e.Call != nil && len(e.Call.Inputs) > 0 {
			e.Call.Inputs = slices.Insert(e.Call.Inputs, 0, tensor.Scalar[int64](0))
		}
	}
	return h
}

func TestUndecidedNamesItsLimit(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for reason, c := range map[string]struct {
		ctx  context.Context
		opts linearizability.Options
	}{
		"time limit of 20ms, which --timeout raises":                        {t.Context(), linearizability.Options{Timeout: 20 * time.Millisecond, MemoryLimit: 1 << 40}},
		"memory limit of 0.25 MiB, which --memory raises; all is legal but": {t.Context(), linearizability.Options{Timeout: patient, MemoryLimit: 1 << 18}},
		"context canceled": {ended, linearizability.Options{}},
	} {
		report, err := linearizability.Check(c.ctx, hardHistory(t, ""), c.opts)
		if err != nil || report.Verdict != linearizability.Undecided || !strings.Contains(report.Reason, reason) {
			t.Errorf("got %+v, %v; want undecided because of %q", report, err, reason)
		}
	}
	wantVerdict(t, hardHistory(t, ""), linearizability.Options{AnyOrder: true}, linearizability.Legal)
}

func TestFaultIsFoundAfterAnOrderThatStaysInDoubt(t *testing.T) {
	h := hardHistory(t, `call 53 QueueDequeue on 1; return 53 OUT_OF_RANGE; call 54 QueueDequeue on 1; return 54 50`)
	v := wantVerdict(t, h, linearizability.Options{}, linearizability.Illegal).Violation
	const want = "call 53: QueueDequeue() = OUT_OF_RANGE, which no order of steps explains; lines "
	if v == nil || v.Line != len(h.Events)-2 || !strings.HasPrefix(v.Summary, want) || !strings.Contains(v.Rule, "closed") {
		t.Errorf("got %+v, want %q at the return of call 53", v, want)
	}
}

func TestPipelinePastTheLimitIsUndecided(t *testing.T) {
	var text strings.Builder
	text.WriteString(`call 1 RangeDataset {"stop":1}; return 1;`)
	for id := 2; id <= 1001; id++ {
		fmt.Fprintf(&text, `call %d TakeDataset on %d {"count":1}; return %[1]d;`, id, id-1)
	}
	if r := wantVerdict(t, shorthand(t, text.String()), linearizability.Options{}, linearizability.Undecided); !strings.Contains(r.Reason, "1000 stages") {
		t.Errorf("the reason is %q, which does not name the limit", r.Reason)
	}
}

func TestRuleNamesWhatWentWrong(t *testing.T) {
	const one = `call 2 QueueEnqueue on 1 7; return 2;`
	for text, want := range map[string]string{
		fifo + one + `call 3 QueueDequeue on 1; return 3 INTERNAL`:                          "no rule ends this call with INTERNAL",
		fifo + one + `call 3 QueueDequeue on 1; return 3 CANCELLED`:                         "only if it was cancelled",
		fifo + one + `call 3 QueueDequeue on 1; return 3 OUT_OF_RANGE`:                      "when the queue is closed",
		fifo + `call 2 QueueClose on 1; return 2; call 3 QueueClose on 1; return 3 ABORTED`: "ABORTED in dialect tf0",
		fifo + `call 2 QueueEnqueueMany on 1 [1,2,3]; return 2`:                             "below capacity",
		`call 1 PriorityQueue {"shared_name":"q"}; return 1 INVALID_ARGUMENT; call 2 FIFOQueue {INT,"shared_name":"q"}; return 2
			call 3 QueueEnqueueMany on 2 [1,2]; return 3; call 4 QueueDequeue on 2; return 4 2`: "oldest element first",
	} {
		v := wantVerdict(t, shorthand(t, text), linearizability.Options{}, linearizability.Illegal).Violation
		if v != nil && !strings.Contains(v.Rule, want) {
			t.Errorf("%s\nbreaks the rule %q, want one with %q", text, v.Rule, want)
		}
	}
}

// None and an optional with no components are different elements, so they tie.
func TestTiesBetweenAlmostEqualElementsFollowTheHeap(t *testing.T) {
	elements := []tensor.Optional{{}, tensor.Some()}
	for first, want := range []linearizability.Verdict{linearizability.Legal, linearizability.Illegal} {
		h := shorthand(t, `call 1 PriorityQueue {"component_types":["variant"],"shapes":[[]]}; return 1
			call 2 QueueEnqueueMany on 1; return 2; call 3 QueueDequeue on 1; return 3`)
		h.Events[2].Call.Inputs = []tensor.Tensor{tensor.Vector[int64](1, 1), tensor.Vector(elements...)}
		h.Events[5].Result.Outputs = []tensor.Tensor{tensor.Scalar[int64](1), tensor.Scalar(elements[first])}
		wantVerdict(t, h, linearizability.Options{}, want)
	}
}

// A batch of empty rows takes no room in a file, however many it declares.
func TestDeclaredRowsAreNotAllocated(t *testing.T) {
	h := shorthand(t, `call 1 FIFOQueue {"component_types":["int64"],"shapes":[[0]]}; return 1; call 2 QueueDequeueMany on 1 {"n":2}; return 2`)
	rows, err := tensor.New[int64](tensor.Shape{1<<31 - 1, 0}, nil)
	if err != nil {
		t.Fatal(err)
	}
	h.Events[3].Result.Outputs = []tensor.Tensor{rows}
	wantVerdict(t, h, linearizability.Options{}, linearizability.Illegal)
}

func TestMalformedHistoryIsAnError(t *testing.T) {
	h := &history.History{Events: []history.Event{{Kind: history.Return, ID: 1}}}
	if report, err := linearizability.Check(t.Context(), h, linearizability.Options{}); err == nil || report.Verdict == linearizability.Legal {
		t.Errorf("got %+v, %v; want an error", report, err)
	}
}

func TestNilHistoryIsAnError(t *testing.T) {
	var opts linearizability.Options
	report, checkErr := linearizability.Check(t.Context(), nil, opts)
	_, judgeErr := linearizability.Judge(t.Context(), nil, opts)
	for name, err := range map[string]error{
		"Check": checkErr, "Judge": judgeErr,
		"WriteText":     linearizability.WriteText(io.Discard, nil, report),
		"WriteHTML":     linearizability.WriteHTML(t.Context(), io.Discard, nil, report, opts),
		"history.Write": history.Write(io.Discard, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), "history is nil") {
			t.Errorf("%s: got %v, want an error that says so", name, err)
		}
	}
}

func TestLongHistories(t *testing.T) {
	for _, kind := range []spec.Op{spec.FIFOQueue, spec.PriorityQueue} {
		h := wideHistory(kind, 20_000)
		wantVerdict(t, h, linearizability.Options{}, linearizability.Legal)

		var delivered []*spec.Result
		for i := range h.Events {
			if len(h.Events[i].Result.Outputs) > 0 {
				delivered = append(delivered, &h.Events[i].Result)
			}
		}
		a, b := delivered[5000], delivered[5100]
		*a, *b = *b, *a
		wantVerdict(t, h, linearizability.Options{}, linearizability.Illegal)
	}
}

func TestLongSteppedHistoryWithALateLostWakeUp(t *testing.T) {
	var text strings.Builder
	text.WriteString(fifo)
	const rounds = 3000
	for id := 2; id < 2*rounds; id += 2 {
		fmt.Fprintf(&text, "call %d QueueDequeue on 1; idle; call %d QueueEnqueue on 1 7; return %[2]d; return %[1]d 7;", id, id+1)
	}
	text.WriteString("call 90000 QueueDequeue on 1; idle; call 90001 QueueEnqueue on 1 7; return 90001; idle")
	h := shorthand(t, text.String())
	v := wantVerdict(t, h, linearizability.Options{}, linearizability.Illegal).Violation
	if want := "call 90000 is still parked but should have returned 7"; v == nil || v.Summary != want || v.Line != len(h.Events) {
		t.Errorf("got %+v, want %q at the last line", v, want)
	}
}
