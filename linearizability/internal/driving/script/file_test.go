package script_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec/history"
)

func TestSavedScheduleSurvivesEditors(t *testing.T) {
	data, err := os.ReadFile("testdata/v2.schedule")
	old, oldErr := os.ReadFile("testdata/v1.schedule")
	if err = errors.Join(err, oldErr); err != nil {
		t.Fatal(err)
	}
	want := string(data)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(want)
	for name, text := range map[string]string{
		"as saved":        want,
		"format 1":        string(old),
		"byte order mark": "\ufeff" + want,
		"CRLF":            strings.ReplaceAll(want, "\n", "\r\n"),
		"UTF-16":          wide,
		"blank lines":     "\n" + strings.ReplaceAll(want, "\n", "\n \n"),
		"no last newline": strings.TrimSpace(want),
	} {
		var got strings.Builder
		s, err := script.Read(strings.NewReader(text), "f")
		if err = errors.Join(err, s.Write(&got)); err != nil || got.String() != want || !s.Scheduled || s.Switches() != 2 {
			t.Errorf("%s: got %d switches, the error %v and\n%swant 2 switches and\n%s", name, s.Switches(), err, &got, want)
		}
	}
}

func TestBadScheduleIsRefused(t *testing.T) {
	const header = `{"schedule":1,"name":"racing","dialect":"tf2"}` + "\n"
	line := func(fields, step string) string { return `{` + fields + `,"step":` + step + "}\n" }
	const first = `"burst":1,"client":1`
	for _, c := range []struct{ text, want string }{
		{"", "f: there is no step"},
		{header, "f: there is no step"},
		{"\x00\xff", "f, line 1: this is no saved schedule"},
		{dequeue, "f, line 1: this is no saved schedule"},
		{`{"schedule":3}`, "f, line 1: the schedule has format 3"},
		{`{"schedule":2,"dialect":"tf2","stretch_ns":-1}`, `f, line 1: .stretch_ns`},
		{`{"schedule":1,"dialect":"tf9"}`, `f, line 1: unknown dialect "tf9"`},
		{header + header, `f, line 2: .schedule`},
		{header + "\n" + line(first, dequeue)[:40], "f, line 3: "},
		{header + `{"burst":1}`, `f, line 2: "step" must be a call or a cancel`},
		{header + line(first, enqueued), `f, line 2: "step" must be a call or a cancel`},
		{header + line(first, `{"event":"call","id":2,"op":"Pop"}`), `f, line 2: .Pop`},
		{header + line(first, `{"event":"cancel"}`), `f, line 2: .id`},
		{header + line(first, dequeue) + line(first, dequeue), "f, line 3: duplicate id 2"},
		{header + line(`"burst":0,"client":1`, dequeue), "f, line 2: burst 0 is out of order"},
		{header + line(`"burst":2,"client":1`, dequeue), "f, line 2: burst 2 is out of order"},
		{header + line(`"burst":"1","client":1`, dequeue), "f, line 2: .burst"},
		{header + line(`"burst":1,"client":-1`, dequeue), "f, line 2: .client"},
		{header + line(first+`,"switches":[{"at":-1,"to":1}]`, dequeue), "f, line 2: a switch needs"},
		{header + line(first+`,"switches":[{"at":0}]`, dequeue), "f, line 2: a switch needs"},
		{header + line(first+`,"swatches":[]`, dequeue), "f, line 2: .swatches"},
	} {
		// What follows a dot may come anywhere in the cause.
		start, cause, _ := strings.Cut(c.want, ".")
		_, err := script.Read(strings.NewReader(c.text), "f")
		if _, ok := errors.AsType[*history.Error](err); !ok || !strings.HasPrefix(err.Error(), start) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives the error %v, want %s", c.text, err, c.want)
		}
	}

	broken := errors.New("the disk has gone")
	if _, err := script.Read(iotest.ErrReader(broken), "f"); !errors.Is(err, broken) {
		t.Errorf("got the error %v, want %v", err, broken)
	}
}
