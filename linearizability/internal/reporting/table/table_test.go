package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability/internal/reporting/table"
)

func TestFormat(t *testing.T) {
	got := table.Format([]table.Row{
		{Line: "3", Client: 7, Text: "#2 Get() ..."},
		{Line: "4-5", Client: -1, Text: "#3 Put(é\x1b\n) = OK"},
		{Line: "6", Across: true, Text: "idle", Marked: true},
	})
	want := `
  line | client -1            | client 7
     3 |                      | #2 Get() ...
   4-5 | #3 Put(é\x1b\n) = OK |
>    6 | -- idle ---------------------------
`[1:]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("table (-want +got):\n%s", diff)
	}
}

func TestManyClientsFitThePageAndLoseNoText(t *testing.T) {
	var rows []table.Row
	for client := range 16 {
		rows = append(rows, table.Row{Client: client, Text: fmt.Sprintf("#%d Dequeue() = 12345", client)})
	}
	lines := strings.Split(table.Format(rows), "\n")
	for i, r := range rows {
		title := strings.Index(lines[0]+" ", fmt.Sprintf("| %d ", r.Client))
		if line := lines[i+1]; strings.Index(line, "| "+r.Text) != title || len(line) > 140 {
			t.Errorf("the row is out of place or too long:\n%s\n%s", lines[0], line)
		}
	}
}

func TestNoClients(t *testing.T) {
	if got := table.Format([]table.Row{{Across: true, Text: "idle"}}); !strings.Contains(got, "-- idle --") {
		t.Errorf("got %q", got)
	}
}
