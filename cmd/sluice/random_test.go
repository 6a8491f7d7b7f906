package main

import (
	"strings"
	"testing"
)

func TestRandom(t *testing.T) {
	for _, c := range []struct {
		args        []string
		out, stderr string
		code        int
	}{
		{[]string{"tf.random.shuffle(tf.range(6), seed=444)", "--global-seed=840775", "--calls=2"}, "[3,4,2,1,0,5]\n[4,0,5,2,1,3]\n", "", 0},
		{[]string{"tf.random.normal([1], seed=484)", "--global-seed=29724"}, "[-1.3799608945846558]\n", "", 0},
		{[]string{"tf.random.uniform([0])"}, "", "not reproducible", 3},
		{[]string{"tf.random.uniform([0])", "--assume"}, "[]\n", "not reproducible", 0},
		{[]string{"tf.random.uniform([1])", "--calls=0"}, "", "--calls must be at least 1", 2},
		{[]string{"tf.random.gamma([1], 2)"}, "", "line 1, column 11: sluice does not evaluate tf.random.gamma", 3},
	} {
		var out, stderr strings.Builder
		code := run(t.Context(), append([]string{"random"}, c.args...), nil, &out, &stderr)
		if code != c.code || out.String() != c.out || !strings.Contains(stderr.String(), c.stderr) || c.stderr == "" && stderr.Len() > 0 {
			t.Errorf("%q: got %q, stderr %q, status %d; want %q, %q, %d", c.args, out.String(), stderr.String(), code, c.out, c.stderr, c.code)
		}
	}
}
