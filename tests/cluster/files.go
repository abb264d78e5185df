package cluster

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
)

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: %[1]s
contexts:
  - name: %[1]s
    context:
      cluster: %[1]s
      user: %[1]s
clusters:
  - name: %[1]s
    cluster:
      server: %[2]s
      certificate-authority-data: %[3]s
users:
  - name: %[1]s
    user:
      token: %[4]q
`

// writeKubeconfig makes the file appear whole.
func writeKubeconfig(path, server string, ca []byte, token string) error {
	text := fmt.Appendf(nil, kubeconfigFormat, Name, server, base64.StdEncoding.EncodeToString(ca), token)
	if err := os.WriteFile(path+".partial", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".partial", path)
}

func writeFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
