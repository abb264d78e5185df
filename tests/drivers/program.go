package main

import (
	"fmt"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"
)

type program struct {
	dir     string
	runtime string
	// entry is the file to run; empty means the language's default in dir.
	entry string
	// project is Pulumi.yaml, which for a YAML program is also its source.
	project map[string]any
}

func loadProgram(dir string) (program, error) {
	p := program{dir: dir, entry: os.Getenv("DRIVER_PROGRAM")}
	if p.entry != "" && !filepath.IsAbs(p.entry) {
		p.entry = filepath.Join(dir, p.entry)
	}
	projectFile := filepath.Join(dir, "Pulumi.yaml")
	if filepath.Ext(p.entry) == ".yaml" {
		projectFile = p.entry
	}
	text, err := os.ReadFile(projectFile)
	if err != nil {
		return p, err
	}
	if err := yaml.Unmarshal(text, &p.project); err != nil {
		return p, fmt.Errorf("read %s: %w", projectFile, err)
	}
	switch runtime := p.project["runtime"].(type) {
	case string:
		p.runtime = runtime
	case map[string]any:
		p.runtime, _ = runtime["name"].(string)
	default:
		return p, fmt.Errorf("%s names no runtime", projectFile)
	}
	if name := os.Getenv("DRIVER_PROJECT"); name != "" {
		p.project["name"] = name
	}
	return p, nil
}
