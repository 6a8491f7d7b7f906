//go:build ignore

// Modzip writes to standard output the zip that a module proxy would serve for
// one tag of a git repository.
//
//	go run -modfile=.ci/tools.mod .ci/modzip.go MODULE TAG REPOSITORY
package main

import (
	"log"
	"os"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: modzip MODULE TAG REPOSITORY")
	}
	path, tag, repository := os.Args[1], os.Args[2], os.Args[3]
	if err := zip.CreateFromVCS(os.Stdout, module.Version{Path: path, Version: tag}, repository, tag, ""); err != nil {
		log.Fatal(err)
	}
}
