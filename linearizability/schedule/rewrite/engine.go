package rewrite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// The engine is the scheduler and package bubble, compiled for one build. A test's module
// need not require sluice, so the command brings these along as a module of their own,
// and [Tool] makes them known to the compiler and the linker.

// engineFile lists the engine's archives, in the folder that [testrun.FolderVariable] names.
const engineFile = "engine.importcfg"

// BuildEngine compiles the engine with the given GOROOT and GOCACHE. The flags must be all
// those of the build that shape the standard library, and the folder is that of [testrun.Settings.Offer].
// It returns a flag for the go command, which ties the cached testing/synctest to this engine.
func BuildEngine(ctx context.Context, goroot, gocache, folder string, flags []string) (flag string, err error) {
	module, err := installEngine(gocache)
	if err != nil {
		return "", fmt.Errorf("writing out the scheduler: %w", err)
	}
	const format = "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}"
	list := exec.CommandContext(ctx, filepath.Join(goroot, "bin", "go"),
		slices.Concat([]string{"list", "-export", "-deps", "-f", format}, flags, []string{"./" + engineFolder + "internal/bubble"})...)
	var complaints bytes.Buffer
	list.Dir, list.Stderr = module, &complaints
	list.Env = append(os.Environ(), "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOTOOLCHAIN=local", "GO111MODULE=on", "PWD="+module)
	archives, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("compiling the scheduler: %w\n%s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	// The compiler's -D is for relative imports, of which the package has none.
	flag = fmt.Sprintf("-gcflags=%s=-D=%.12x", synctestPackage, sha256.Sum256(archives))
	return flag, os.WriteFile(filepath.Join(folder, engineFile), archives, 0o666)
}

// installEngine returns a folder with the engine's module. That stays in Go's
// cache, because the go command would compile it anew in each new folder.
func installEngine(gocache string) (string, error) {
	files, hash := map[string][]byte{"go.mod": []byte("module " + engineModule + "\ngo 1.26\n")}, sha256.New()
	err := fs.WalkDir(schedule.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "source.go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := schedule.Source.ReadFile(name)
		files[engineFolder+name] = bytes.ReplaceAll(text, []byte(`"`+ourModule+"/"), []byte(`"`+engineModule+"/"))
		hash.Write(text)
		return err
	})
	if err != nil {
		return "", err
	}
	module := filepath.Join(gocache, "sluice", fmt.Sprintf("scheduler-%.8x", hash.Sum(nil)))
	if _, err := os.Stat(filepath.Join(module, "go.mod")); err == nil {
		return module, nil
	}
	fresh := fmt.Sprint(module, ".", os.Getpid())
	defer os.RemoveAll(fresh)
	for name, text := range files {
		name = filepath.Join(fresh, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, text, 0o666)); err != nil {
			return "", err
		}
	}
	if err := os.Rename(fresh, module); err != nil && !errors.Is(err, fs.ErrExist) { // another command may have been quicker
		return "", err
	}
	return module, nil
}

// offerEngine adds the engine's packages to those that a compiler or linker knows of.
func offerEngine(args []string) error {
	file := flagValue(args, "-importcfg")
	known, err := os.ReadFile(file)
	archives, engineErr := os.ReadFile(filepath.Join(os.Getenv(testrun.FolderVariable), engineFile))
	if err = errors.Join(err, engineErr); err != nil {
		return fmt.Errorf("only sluice test can run this tool: %w", err)
	}
	for line := range bytes.Lines(archives) {
		if name, _, found := bytes.Cut(line, []byte("=")); found && !bytes.Contains(known, line[:len(name)+1]) {
			known = append(known, line...)
		}
	}
	return os.WriteFile(file, known, 0o666)
}
