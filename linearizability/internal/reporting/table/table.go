// Package table prints a history for people: one row for each event, one column
// for each client, and a mark on the offending row.
//
//	  line | client 1       | client 2
//	     3 | #2 Get() ...   |
//	     4 |                | #3 Put(7) = OK
//	>    6 | ------------- idle -------------
//
// The words are the caller's. No control character in them is printed raw.
package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/spec"
)

// Columns narrow to fit the table in pageWidth, but not below minWidth. Text
// that is too long for its column runs on over the next ones, which are empty.
const (
	pageWidth = 110
	minWidth  = 4
)

// A Row is one event, or a remark that concerns all clients.
type Row struct {
	Line   string // in the history's file, such as "7" or "7-8"; may be empty
	Client int
	Across bool // the row belongs to no client
	Text   string
	Marked bool
}

// Format returns the table of rows, with a column for each client among them.
func Format(rows []Row) string {
	rows = slices.Clone(rows)
	var clients []int
	lineWidth := len("line")
	for i := range rows {
		r := &rows[i]
		r.Line, r.Text = spec.Printable(r.Line), spec.Printable(r.Text)
		lineWidth = max(lineWidth, width(r.Line))
		if !r.Across {
			clients = append(clients, r.Client)
		}
	}
	slices.Sort(clients)
	clients = slices.Compact(clients)

	widest := max(minWidth, (pageWidth-lineWidth)/max(1, len(clients))-len(" | "))
	titles, widths := make([]string, len(clients)), make([]int, len(clients))
	for i, client := range clients {
		if titles[i] = fmt.Sprint("client ", client); widest < len("client 99") {
			titles[i] = fmt.Sprint(client)
		}
		widths[i] = len(titles[i])
	}
	for _, r := range rows {
		if i, _ := slices.BinarySearch(clients, r.Client); !r.Across {
			widths[i] = max(widths[i], min(width(r.Text), widest))
		}
	}

	var b strings.Builder
	writeLine := func(mark, line, cells string) {
		b.WriteString(strings.TrimRight(fmt.Sprintf("%1s %*s %s", mark, lineWidth, line, cells), " ") + "\n")
	}
	header := join(titles, widths)
	writeLine("", "line", header)
	for _, r := range rows {
		mark := ""
		if r.Marked {
			mark = ">"
		}
		if r.Across {
			writeLine(mark, r.Line, "| -- "+r.Text+" "+strings.Repeat("-", max(2, width(header)-width(r.Text)-len("| --   "))))
			continue
		}
		cells := make([]string, len(clients))
		i, _ := slices.BinarySearch(clients, r.Client)
		cells[i] = r.Text
		writeLine(mark, r.Line, join(cells, widths))
	}
	return b.String()
}

// join lays out one row, leaving out the rules that a long cell runs over.
func join(cells []string, widths []int) string {
	var row string
	edge := 0
	for i, cell := range cells {
		if width(row) <= edge {
			row = fmt.Sprintf("%-*s| %s ", edge, row, cell)
		}
		edge += len("| ") + widths[i] + len(" ")
	}
	return fmt.Sprintf("%-*s", edge, row)
}

func width(s string) int { return utf8.RuneCountInString(s) }
