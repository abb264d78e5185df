// Command codegen derives the SDKs and the API reference from schema.json, and refreshes the
// programs that the schema and the Markdown files embed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
)

type options struct {
	root    string
	check   bool
	sdkDir  string
	version string
}

func main() {
	var opts options
	flag.StringVar(&opts.root, "root", ".", "the repository's root")
	flag.BoolVar(&opts.check, "check", false, "write nothing; fail if a file is stale, missing or extra")
	flag.StringVar(&opts.sdkDir, "sdk-dir", "", "write the SDKs alone, to sdk/ under this folder")
	flag.StringVar(&opts.version, "version", "", "with -sdk-dir, stamp this version instead of the schema's")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "codegen:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options) error {
	if opts.version != "" && opts.sdkDir == "" {
		return errors.New("-version needs -sdk-dir: the repository's own SDKs carry the schema's version")
	}
	spec, err := readSchema(opts.root)
	if err != nil {
		return err
	}
	if opts.version != "" {
		spec.Version = opts.version
	}
	freshSchema, err := refreshExamples(os.DirFS(opts.root), spec)
	if err != nil {
		return err
	}
	want, err := generateSDKs(ctx, spec)
	if err != nil {
		return err
	}

	target := opts.sdkDir
	if target == "" {
		target = opts.root
		docs, err := generateDocs(os.DirFS(opts.root), spec)
		if err != nil {
			return err
		}
		maps.Copy(want, docs)
		want[schemaFile] = freshSchema
	}
	if opts.check {
		return want.check(target)
	}
	return want.write(target)
}
