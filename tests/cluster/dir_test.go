package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderServesOneClusterAtATime(t *testing.T) {
	dir := t.TempDir()
	var running Cluster
	require.NoError(t, running.prepareDir(dir))
	defer running.Stop()

	_, err := Start(t.Context(), Options{Dir: dir})
	assert.ErrorContains(t, err, "another cluster is running")
}

func TestAUsersKubeconfigIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, nil, 0o600))

	_, err := Start(t.Context(), Options{Dir: dir})
	require.ErrorContains(t, err, "choose an empty folder")
	assert.FileExists(t, kubeconfig)
}
