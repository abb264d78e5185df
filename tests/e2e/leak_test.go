package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// logPluginVerbosely gives this plugin, and no other, the flags of `--logflow -v=11`. The returned
// function reads what it has logged.
func (w *world) logPluginVerbosely() func() string {
	plugin, version, err := stack.Plugin()
	require.NoError(w, err)
	installed := w.stack.PluginPath("awslbc", version)
	log := filepath.Join(w.Dir, "plugin.log")
	require.NoError(w, os.Remove(installed))
	script := fmt.Sprintf("#!/bin/sh\nexec %q --logtostderr -v=11 \"$@\" 2>>%q\n", plugin, log)
	require.NoError(w, os.WriteFile(installed, []byte(script), 0o700))
	return func() string { return w.read(log) }
}

// lacks is NotContains for a text that is too long to print.
func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		at := strings.Index(text, part)
		assert.Negative(w, at, "%q follows: %s", part, text[max(at-400, 0):max(at, 0)])
	}
}

// keyNotIn looks for a PEM key in the text, as it is and as a Secret holds it.
func (w *world) keyNotIn(pem, text string) {
	w.Helper()
	// The second line of the body is past the header that keys of one type share.
	w.lacks(text, strings.Split(pem, "\n")[2], base64.StdEncoding.EncodeToString([]byte(pem))[128:176])
}

// plaintext reads a secret of a state that was exported with --show-secrets.
func plaintext(w *world, secret any) string {
	var text string
	require.NoError(w, json.Unmarshal([]byte(secret.(values)["plaintext"].(string)), &text))
	return text
}
