package blocking

import "testing"

func TestIllegalWithNoExplanationIsStillAViolation(t *testing.T) {
	m := &model{close: &call{called: never, returned: never}}
	if v := m.furthest([]*call{{op: idle}}, nil, 3); v == nil || v.Event != 3 {
		t.Errorf("the violation is %+v, want one at the last event", v)
	}
}
