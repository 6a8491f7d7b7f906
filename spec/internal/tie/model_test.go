package tie

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// replayOnModel compares the calls that the last step ends, and the whole next
// state, with the Go model's.
func replayOnModel(t trial) error {
	state, _ := model.New(t.dialect).Arrive(t.constructor(), false)
	var ended []model.Ended
	for _, s := range t.steps {
		switch s.action.word {
		case "flush":
			state, ended = state.Flush()
		case "cancel":
			state, ended = state.Cancel(callID(s.action.id))
		default:
			state, ended = state.Arrive(t.call(s.action), s.cancelled)
		}
		if t.atomic {
			var more []model.Ended
			state, more = state.Flush()
			ended = append(ended, more...)
		}
	}

	got, want := t.last(), t.last()
	got.ended, want.ended = nil, slices.Clone(want.ended)
	for _, e := range ended {
		got.ended = append(got.ended, modelEnding(e))
	}
	for i, e := range want.ended {
		if e.word != "OK" {
			want.ended[i].elements = nil // the model, like TensorFlow, hands nothing back
		}
	}
	q, _ := state.Queue(queueID)
	got.state = modelState(q)
	return compare(got, want)
}

func compare(got, want step) error {
	sortByID(got.ended)
	if slices.EqualFunc(got.ended, want.ended, token.equal) && slices.EqualFunc(got.state, want.state, token.equal) {
		return nil
	}
	return fmt.Errorf("the last step differs:\n got: %v\nwant: %v", got, want)
}

func modelEnding(e model.Ended) token {
	t := ending(tableID(e.ID), e.Result().Code, e.Result().Message)
	if outputs := e.Result().Outputs; len(outputs) > 0 {
		switch last := outputs[len(outputs)-1]; last.DType() {
		case tensor.Int32:
			t.numbers = []int64{int64(must(tensor.Item[int32](last)))}
		case tensor.Bool:
			t.numbers = boolean(must(tensor.Item[bool](last)))
		default:
			for _, e := range must(tensor.Items[int64](last)) {
				t.elements = append(t.elements, int(e))
			}
		}
	}
	return t
}

// ending returns the token for a result, without its outputs.
func ending(id int, code status.Code, message string) token {
	t := token{id: id, word: code.String()}
	if _, counts, ok := strings.Cut(message, "(requested "); ok {
		requested, size, _ := strings.Cut(strings.TrimSuffix(counts, ")"), ", current size ")
		t.numbers = []int64{number(requested), number(size)}
	}
	return t
}

func modelState(q model.Queue) []token {
	numbers := func(elements []*model.Element) (all []int) {
		for _, e := range elements {
			components := e.Components
			all = append(all, int(must(tensor.Item[int64](components[len(components)-1]))))
		}
		return all
	}
	state := []token{{word: openOrClosed(q.Closed), elements: numbers(q.Buffer.Slice())}}
	for _, w := range q.Enqueuers.Slice() {
		state = append(state, token{id: tableID(w.ID), word: words[w.Op], elements: numbers(w.ToGo)})
	}
	for _, w := range q.Dequeuers.Slice() {
		state = append(state, token{id: tableID(w.ID), word: words[w.Op], numbers: []int64{int64(w.Need)}, elements: numbers(w.Held.Slice())})
	}
	return state
}

var words = map[spec.Op]string{
	spec.QueueEnqueue: "enqueue", spec.QueueEnqueueMany: "enqueue", spec.QueueClose: "close",
	spec.QueueDequeue: "many", spec.QueueDequeueMany: "many", spec.QueueDequeueUpTo: "upto",
}

func openOrClosed(closed bool) string {
	if closed {
		return "closed"
	}
	return "open"
}

func boolean(b bool) []int64 {
	if b {
		return []int64{1}
	}
	return []int64{0}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
