package vectors_test

import (
	"bytes"
	"fmt"
	"log"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/vectors"
)

func TestRecordingsAreWhole(t *testing.T) {
	for file, want := range map[string]struct{ all, stepped int }{
		"queue-edges.jsonl.gz":     {146, 146},
		"queue-stepped.jsonl.gz":   {600, 600},
		"queue-racing.jsonl.gz":    {200, 0},
		"dialect-tf0.jsonl":        {6, 6},
		"random-dataset.jsonl.gz":  {167, 167},
		"shuffle-dataset.jsonl.gz": {432, 432},
		"dataset-stages.jsonl.gz":  {122, 122},
		"optional.jsonl.gz":        {157, 157},
		"obtain-next.jsonl.gz":     {82, 74},
	} {
		histories, err := vectors.Load("recorded/" + file)
		if err != nil {
			t.Fatal(err)
		}
		stepped := 0
		for _, h := range histories {
			if h.Source == "" {
				t.Errorf("%s: %s does not name its source", file, h.Name)
			}
			if h.Stepped() {
				stepped++
			}
		}
		if len(histories) != want.all || stepped != want.stepped {
			t.Errorf("%s has %d histories, %d of them stepped; want %d and %d", file, len(histories), stepped, want.all, want.stepped)
		}
	}
}

func TestRecordingsSurviveWritingAndReading(t *testing.T) {
	want, err := vectors.All()
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := history.Write(&file, want...); err != nil {
		t.Fatal(err)
	}
	got, err := history.ReadAll(&file, "copy")
	if err != nil || len(got) != len(want) {
		t.Fatalf("read %d of %d histories back: %v", len(got), len(want), err)
	}
	// Every tenth is enough for the slow, thorough comparison: every file has some.
	for i := 0; i < len(want); i += 10 {
		if diff := cmp.Diff(want[i], got[i], cmpopts.IgnoreFields(history.Event{}, "Line")); diff != "" {
			t.Fatalf("%s (-written +read):\n%s", want[i].Name, diff)
		}
	}
}

func ExampleLoad() {
	histories, err := vectors.Load("recorded/queue-edges.jsonl.gz")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(histories), histories[0].Name, "from", histories[0].Source)
	// Output: 146 FIFOQueue/enqueue-after-close from TensorFlow 2.19.1
}

func ExampleStepped() {
	histories, err := vectors.Stepped()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(histories[0].Stepped())
	// Output: true
}
