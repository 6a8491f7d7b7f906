package history_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec/history"
)

func TestTimeoutIsAcceptedOnlyAsNone(t *testing.T) {
	read := func(op, attrs string) (string, error) {
		var e history.Event
		if err := e.UnmarshalJSON(fmt.Appendf(nil, `{"event":"call","id":2,"op":%q,"on":1,"attrs":{%s}}`, op, attrs)); err != nil {
			return "", err
		}
		line, err := e.MarshalJSON()
		return string(line), err
	}
	for op, others := range map[string]string{
		"QueueEnqueue": "", "QueueEnqueueManyV2": "", "QueueDequeue": "", "QueueDequeueMany": `,"n":2`, "QueueDequeueUpTo": `,"n":2`,
	} {
		want, _ := read(op, strings.TrimPrefix(others, ","))
		if got, err := read(op, `"timeout_ms":-1`+others); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", op, got, err, want)
		}
		for _, value := range []string{"0", "500", "-2", `"-1"`} {
			if _, err := read(op, `"timeout_ms":`+value+others); err == nil || !strings.Contains(err.Error(), `attribute "timeout_ms" of`) || strings.Contains(err.Error(), "unknown") {
				t.Errorf("%s with timeout_ms %s: got %v, want the value refused", op, value, err)
			}
		}
	}
	if _, err := read("QueueClose", `"timeout_ms":-1`); err == nil || !strings.Contains(err.Error(), "unknown attribute") {
		t.Errorf("QueueClose, which has no timeout: got %v, want an unknown attribute", err)
	}
}

func TestOtherDatasetsMustBeDatasets(t *testing.T) {
	const before = `{"event":"call","id":1,"op":"RangeDataset","attrs":{"stop":1}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"MakeIterator","on":1}
{"event":"return","id":2}
`
	for ids, want := range map[string]string{"1,1": "", "1,2": "which makes no dataset", "7": "no earlier call", "0": "no earlier call"} {
		zip := `{"event":"call","id":3,"op":"ZipDataset","on":1,"attrs":{"other_datasets":[` + ids + `]}}`
		if _, err := history.ReadAll(strings.NewReader(before+zip), ""); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("other_datasets %s: got %v, want %q", ids, err, want)
		}
	}
}

func TestOnlyALaterOpNeedsFormat2(t *testing.T) {
	for op, want := range map[string]string{"MakeIterator": `"format":1`, "CacheDataset": `"format":2`} {
		lines := `{"event":"call","id":1,"op":"RangeDataset","attrs":{"stop":1}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"` + op + `","on":1}`
		var written strings.Builder
		histories, err := history.ReadAll(strings.NewReader(lines), "")
		if err == nil {
			err = history.Write(&written, histories...)
		}
		if err == nil {
			_, err = history.ReadAll(strings.NewReader(written.String()), "")
		}
		if err != nil || !strings.Contains(written.String(), want) {
			t.Errorf("%s: got %v and %s, want %s", op, err, &written, want)
		}
	}
}
