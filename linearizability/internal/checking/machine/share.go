package machine

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
)

// largeBatch is the number of rows from which sharing them is worth a map entry.
const largeBatch = 1 << 8

// shareElements makes all the states in which a large batch has arrived hold the
// same elements. The model makes them afresh at each arrival, and once they are
// in the buffer [State.Bytes] counts only the pointers to them.
//
// The call c has just joined q's enqueue line, which no other state shares yet.
func (m *Machine) shareElements(q model.Queue, c *part.Call) {
	w := &q.Enqueuers[len(q.Enqueuers)-1]
	if len(w.ToGo) < largeBatch {
		return
	}
	first, known := m.batches[c]
	if !known {
		// An element depends on the kind of queue, which racing constructors leave open.
		kind := m.Part.Calls[0].Op
		if !slices.ContainsFunc(m.Part.Calls, func(c *part.Call) bool { return c.On == 0 && c.Op != kind }) {
			first = w.ToGo
		}
		if m.batches == nil {
			m.batches = map[*part.Call][]*model.Element{}
		}
		m.batches[c] = first
	}
	if first != nil {
		w.ToGo = first
	}
}
