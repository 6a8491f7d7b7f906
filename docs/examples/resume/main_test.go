package main

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestRunsCarryOnWhereTheLastOneStopped(t *testing.T) {
	dir := t.TempDir()
	rest := func(state string) (batches []string) {
		it, err := open(filepath.Join(dir, state))
		if err != nil {
			t.Fatal(err)
		}
		for batch, err := range it.All(t.Context()) {
			batches = append(batches, fmt.Sprint(batch, err))
		}
		return batches
	}
	whole := rest("unused")
	for done := 2; done <= 6; done += 2 {
		if err := run(t.Context(), filepath.Join(dir, "job"), 2); err != nil {
			t.Fatal(err)
		}
		if got, want := fmt.Sprint(rest("job")), fmt.Sprint(whole[done:]); got != want {
			t.Errorf("after %d batches the rest is %s, want %s", done, got, want)
		}
	}
}
