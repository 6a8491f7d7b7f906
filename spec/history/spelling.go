package history

import (
	"fmt"
	"slices"
	"strings"
)

// A recorder may add fields of its own, so unknown ones are ignored. But a misspelt field
// would then be taken for one that is left out, and the verdict would be on another history.

// fieldsThatCount are those that may be left out, and can change a verdict.
var fieldsThatCount = map[Kind][]string{
	Begin:  {"format", "dialect", "object", "promises"},
	Call:   {"attrs", "inputs", "cancelled"},
	Return: {"outputs", "code"},
}

// misspelt returns an error if the line lacks one of the fields, and has one that is nearly it.
func (d *decoder) misspelt(line []byte, fields []string) error {
	if len(fields) == 0 {
		return nil
	}
	var given, near, meant []string
	for name, value := range d.members(line) {
		greeting := name == "dialects" && value.Kind() == '[' // which is an adapter's field
		if slices.Contains(fields, name) {
			given = append(given, name)
		} else if i := slices.IndexFunc(fields, func(field string) bool { return nearly(name, field) }); i >= 0 && !greeting {
			near, meant = append(near, name), append(meant, fields[i])
		}
	}
	if i := slices.IndexFunc(meant, func(field string) bool { return !slices.Contains(given, field) }); i >= 0 {
		return fmt.Errorf("unknown field %q: write %q, or give a field of your own a name that is less like it", near[i], meant[i])
	}
	return nil
}

// nearly reports whether name is field but for case, and one letter more or less, one that differs, or two
// that are swapped. No letter of a short field may differ, since "node" and "mode" are not slips for "code".
func nearly(name, field string) bool {
	name, short := strings.ToLower(name), len(field) <= 4
	for name != "" && field != "" && name[0] == field[0] {
		name, field = name[1:], field[1:]
	}
	for name != "" && field != "" && name[len(name)-1] == field[len(field)-1] {
		name, field = name[:len(name)-1], field[:len(field)-1]
	}
	if len(name) == 2 && len(field) == 2 {
		return name[0] == field[1] && name[1] == field[0]
	}
	return len(name)+len(field) <= 1 || len(name) == 1 && len(field) == 1 && !short
}
