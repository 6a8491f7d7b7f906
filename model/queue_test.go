package model_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
	"github.com/sluice/sluice/vectors"
)

func queueRecordings(t *testing.T) (all []*history.History) {
	for _, file := range []string{"queue-edges.jsonl.gz", "queue-stepped.jsonl.gz", "dialect-tf0.jsonl"} {
		histories, err := vectors.Load("recorded/" + file)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, histories...)
	}
	if len(all) != 752 {
		t.Fatalf("there are %d recordings, want 752", len(all))
	}
	return all
}

// stepOf takes the step of a call or cancel event, without its flush.
func stepOf(s model.State, e history.Event) (model.State, []model.Ended) {
	if e.Kind == history.Cancel {
		return s.Cancel(e.ID)
	}
	return s.Arrive(*e.Call, e.Cancelled)
}

func TestQueuesReproduceTensorFlow(t *testing.T) {
	for _, h := range queueRecordings(t) {
		s := model.New(h.Dialect)
		ended, neverArrived := map[spec.ID]spec.Result{}, map[spec.ID]bool{}
		for _, e := range h.Events {
			switch e.Kind {
			case history.Call, history.Cancel:
				if e.Cancelled {
					neverArrived[e.ID] = true
				}
				var first, flushed []model.Ended
				s, first = stepOf(s, e)
				s, flushed = s.Flush()
				for _, end := range append(first, flushed...) {
					ended[end.ID] = end.Result()
				}
			case history.Return:
				got, ok := ended[e.ID]
				delete(ended, e.ID)
				want := e.Result
				// TensorFlow words a call that was cancelled beforehand in several ways.
				exact := !neverArrived[e.ID] && want.Message != "" &&
					slices.Contains([]status.Code{status.Cancelled, status.Aborted, status.OutOfRange}, want.Code)
				if !ok || !got.Equal(want) || exact && got.Message != want.Message {
					t.Fatalf("%s, line %d: ended %t with %v %q, want %v %q", h.Name, e.Line, ok, got, got.Message, want, want.Message)
				}
			case history.Idle:
				if len(ended) > 0 {
					t.Fatalf("%s, line %d: calls %v have ended, want them parked", h.Name, e.Line, slices.Sorted(maps.Keys(ended)))
				}
			}
		}
	}
}

// contents lists all that q holds, with any spare capacity, where an append would write.
func contents(q model.Queue) (elements []*model.Element, numbers []int) {
	elements = q.Buffer.Slice()
	for _, w := range append(q.Enqueuers.Slice(), q.Dequeuers.Slice()...) {
		elements = slices.Concat(elements, w.ToGo[:cap(w.ToGo)], w.Held.Slice())
		numbers = append(numbers, int(w.ID), w.Need, len(w.ToGo), w.Held.Len())
	}
	return elements, numbers
}

// nth is a chooser that takes element n, counting round those that are allowed.
type nth int

func (nth) Less(_, _ *model.Element) bool { return false }

func (n nth) Take(_ model.Waiter, _ persistent.List[*model.Element], allowed int) int {
	return int(n) % allowed
}

func TestAStepNeverChangesTheStateItStartsFrom(t *testing.T) {
	type snapshot struct {
		state    model.State
		elements []*model.Element
		numbers  []int
	}
	for _, h := range queueRecordings(t) {
		var past []snapshot
		keep := func(s model.State, _ []model.Ended) model.State {
			q, _ := s.Queue(1)
			elements, numbers := contents(q)
			past = append(past, snapshot{s, elements, numbers})
			return s
		}
		s := model.New(h.Dialect)
		for _, e := range h.Events {
			if e.Kind == history.Call || e.Kind == history.Cancel {
				s = keep(stepOf(s, e))
				if q, ok := s.Queue(1); ok {
					q.Flush(nth(3))
				}
				s = keep(s.Flush())
			}
		}
		for i, then := range past {
			q, _ := then.state.Queue(1)
			if elements, numbers := contents(q); !slices.Equal(elements, then.elements) || !slices.Equal(numbers, then.numbers) {
				t.Fatalf("%s: state %d has become %v", h.Name, i, q)
			}
		}
	}
}

func TestQueuesAreEqualExactlyWhenTheyLookAlike(t *testing.T) {
	// Two runs share no element, and their FIFO states are short enough to print whole.
	var states []model.Queue
	for range 2 {
		b := newBench(spec.FIFOQueue, spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: scalarShape, Capacity: 2})
		for _, call := range []spec.Call{
			{Op: spec.QueueSize},
			{Op: spec.QueueDequeueMany, Attrs: spec.Attrs{N: 2}},
			{Op: spec.QueueEnqueue, Inputs: []tensor.Tensor{tensor.Scalar[int64](1)}},
			{Op: spec.QueueEnqueueMany, Inputs: []tensor.Tensor{tensor.Vector[int64](2, 3, 4, 5)}},
			{Op: spec.QueueClose},
			{Op: spec.QueueDequeue},
			{Op: spec.QueueDequeueUpTo, Attrs: spec.Attrs{N: 9}},
		} {
			b.do(call)
			q, _ := b.state.Queue(1)
			states = append(states, q)
		}
	}
	for _, q := range states {
		for _, r := range states {
			if alike := q.String() == r.String(); q.Equal(r) != alike || alike && q.Hash() != r.Hash() {
				t.Errorf("%v and %v: equal %t, same hash %t", q, r, q.Equal(r), q.Hash() == r.Hash())
			}
		}
	}
}

func TestCancelFindsAnyCallInALongLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, disorder := range []int{1, 10, 200} {
		s, _ := model.New(spec.TF2).Arrive(spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}}}, false)
		var parked []spec.ID
		for i := range 200 {
			parked = slices.Insert(parked, max(0, i-random.IntN(disorder)), spec.ID(2+2*i))
		}
		parked[100] = math.MaxInt64
		for _, id := range parked {
			s, _ = s.Arrive(spec.Call{ID: id, Op: spec.QueueDequeue, On: 1}, false)
		}
		for _, i := range random.Perm(len(parked)) {
			var ended []model.Ended
			if _, ended = s.Cancel(spec.ID(3 + 2*i)); len(ended) > 0 {
				t.Fatalf("the cancel of no call ends %v", ended)
			}
			if s, ended = s.Cancel(parked[i]); len(ended) != 1 || ended[0].ID != parked[i] {
				t.Fatalf("the cancel of call %d ends %v", parked[i], ended)
			}
		}
	}
}

func TestQueueStringCutsLargeElementsShort(t *testing.T) {
	b := newBench(spec.FIFOQueue, spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64, tensor.Int8}})
	b.do(spec.Call{Op: spec.QueueEnqueue, Inputs: []tensor.Tensor{tensor.Scalar[int64](7), tensor.Vector(make([]int8, 1000)...)}})
	const want = "open, buffer [(7, int8[1000]{...})], nothing parked"
	if q, _ := b.state.Queue(1); q.String() != want {
		t.Errorf("got %v, want %s", q, want)
	}
}

func ExampleState() {
	s := model.New(spec.TF2)
	for _, call := range []spec.Call{
		{ID: 1, Op: spec.FIFOQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: 2}},
		{ID: 2, Op: spec.QueueEnqueueMany, On: 1, Inputs: []tensor.Tensor{tensor.Vector[int64](7, 8, 9)}},
		{ID: 3, Op: spec.QueueDequeue, On: 1},
	} {
		var ended, flushed []model.Ended
		s, ended = s.Arrive(call, false)
		s, flushed = s.Flush()
		q, _ := s.Queue(1)
		for _, e := range append(ended, flushed...) {
			fmt.Printf("call %d: %v; ", e.ID, e.Result())
		}
		fmt.Println(q)
	}
	// Output:
	// call 1: OK; open, buffer [], nothing parked
	// open, buffer [7 8], parked: call 2 (QueueEnqueueMany, [9] to go)
	// call 3: 7; call 2: OK; open, buffer [8 9], nothing parked
}

func ExampleChooser() {
	q, _ := model.NewQueue(spec.Call{
		ID: 1, Op: spec.RandomShuffleQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: -1},
	}, spec.TF2)
	q, _ = q.Arrive(q.Admit(&spec.Call{ID: 2, Op: spec.QueueEnqueueMany, On: 1, Inputs: []tensor.Tensor{tensor.Vector[int64](7, 8, 9)}}))
	q, _ = q.Arrive(q.Admit(&spec.Call{ID: 3, Op: spec.QueueDequeue, On: 1}))
	for pick := range 3 { // each from the same state
		_, ended := q.Flush(nth(pick))
		fmt.Println("call", ended[1].ID, "gives", ended[1].Result())
	}
	// Output:
	// call 3 gives 7
	// call 3 gives 8
	// call 3 gives 9
}
