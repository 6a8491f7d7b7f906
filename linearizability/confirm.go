package linearizability

import (
	"context"
	"fmt"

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
	switch where, refuted := confirm.Illegal(ctx, c.answer.Evidence, v.Event, h.Line, opts.rules(), opts.memory()); {
	case refuted:
		return Report{Reason: fmt.Sprintf("the %s objects to line %d, but porcupine finds an order that works; this is a bug in sluice, so please report it", engine, v.Line)}
	case where == "":
		v.Proof, v.Unconfirmed = fmt.Sprintf("porcupine and the model could not confirm it, so it rests on the %s alone", engine), true
	default:
		v.Proof = "porcupine and the model confirm it " + where
	}
	return report
}
