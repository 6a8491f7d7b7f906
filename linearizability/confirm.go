package linearizability

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/confirm"
	"github.com/sluice/sluice/spec/history"
)

// confirmed returns the report on a violation, once porcupine and the model have had their say.
func confirmed(ctx context.Context, h *history.History, c culprit, v *Violation, opts Options) Report {
	report := Report{Verdict: Illegal, Violation: v}
	if c.answer.ByPorcupine {
		return report
	}
	ctx, cancel := opts.withTimeout(ctx)
	defer cancel()
	engine := "queue search"
	if c.answer.Fault != nil {
		engine = "monitor"
	}
	const agree = "porcupine and the model confirm it"
	switch r := confirm.Illegal(ctx, c.part, v.Event, opts.rules(), opts.memory()); r.Outcome {
	case confirm.ByElements:
		lines := make([]string, len(r.Times))
		for i, time := range r.Times {
			lines[i] = fmt.Sprint(h.Line(time))
		}
		v.Proof = fmt.Sprintf("%s from the elements of the calls on lines %s", agree, strings.Join(lines, ", "))
	case confirm.ByCounts:
		v.Proof = fmt.Sprintf("%s on lines %d to %d, for every count of elements that the lines before allow", agree, h.Line(r.Times[0]), v.Line)
	case confirm.InWhole:
		v.Proof = agree + " on the whole history"
	case confirm.Refuted:
		return Report{Reason: fmt.Sprintf("the %s objects to line %d, but porcupine finds an order that works; this is a bug in sluice, so please report it", engine, v.Line)}
	default:
		v.Proof, v.Unconfirmed = fmt.Sprintf("porcupine and the model could not confirm it, so it rests on the %s alone", engine), true
	}
	return report
}
