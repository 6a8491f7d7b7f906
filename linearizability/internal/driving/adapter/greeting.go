package adapter

import (
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
	"github.com/sluice/sluice/spec"
)

// Support is what an adapter says that it implements.
type Support struct {
	Ops      []spec.Op
	Dialects []spec.Dialect
}

// A greeting is the answer to begin.
type greeting struct {
	Event    string    `json:"event"`
	Ops      []spec.Op `json:"ops"`
	Dialects []string  `json:"dialects"`
}

func (s Support) greeting() ([]byte, error) {
	g := greeting{Event: "begin", Ops: s.Ops}
	for _, d := range s.Dialects {
		g.Dialects = append(g.Dialects, d.String())
	}
	return json.Marshal(g)
}

func parseGreeting(line []byte) (Support, error) {
	var g greeting
	if json.Unmarshal(line, &g) != nil || g.Ops == nil {
		return Support{}, errors.New(`"ops" and "dialects" must be lists of names`)
	}
	if g.Dialects == nil {
		g.Dialects = []string{spec.TF2.String()}
	}
	s := Support{Ops: g.Ops, Dialects: make([]spec.Dialect, len(g.Dialects))}
	var err error
	ofQueue := ordinary.Promises(0).Checker().Definition()
	for i, op := range s.Ops {
		if op == object.New || ofQueue.Op(op).Name != "" {
			continue
		}
		if s.Ops[i], err = spec.ParseOp(string(op)); err != nil {
			return Support{}, err
		}
	}
	for i, name := range g.Dialects {
		if s.Dialects[i], err = spec.ParseDialect(name); err != nil {
			return Support{}, err
		}
	}
	return s, nil
}
