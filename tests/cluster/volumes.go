package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// mountSecrets waits for the container's Secrets, writes them, and keeps them up to date.
func (w *podWorker) mountSecrets() bool {
	w.report(func(s *podStatus) { s.State = waiting("ContainerCreating", "") })
	for _, mount := range w.container.VolumeMounts {
		for _, volume := range w.pod.Spec.Volumes {
			if volume.Name == mount.Name && volume.Secret != nil && !w.mountSecret(volume, w.hostPath(mount.MountPath)) {
				return false
			}
		}
	}
	return true
}

// hostPath returns where a path inside the container lies on this machine.
func (w *podWorker) hostPath(path string) string {
	return filepath.Join(w.dir, "root", filepath.Clean("/"+path))
}

func (w *podWorker) mountSecret(volume corev1.Volume, dir string) bool {
	client := w.cluster.Dynamic.Resource(secrets).Namespace(w.pod.Namespace)
	name, optional := volume.Secret.SecretName, volume.Secret.Optional != nil && *volume.Secret.Optional

	mounted := w.retry("FailedMount", func() error {
		object, err := client.Get(w.wanted, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			if optional {
				return project(dir, nil)
			}
			return fmt.Errorf("MountVolume.SetUp failed for volume %q : secret %q not found", volume.Name, name)
		} else if err != nil {
			return err
		}
		secret, err := decode[corev1.Secret](object)
		if err != nil {
			return err
		}
		return project(dir, secret.Data)
	})
	if mounted {
		w.refreshSecret(client, name, dir)
	}
	return mounted
}

// refreshSecret replays each change to the Secret after the lag. As on a real node, the files
// stay when the Secret is deleted.
func (w *podWorker) refreshSecret(client dynamic.ResourceInterface, name, dir string) {
	type change struct {
		due  time.Time
		data map[string][]byte
	}
	changes := make(chan change, 1024)

	w.running.Go(func() {
		defer close(changes)
		follow(w.exists, client, "metadata.name="+name, func(secret *corev1.Secret, deleted bool) {
			if !deleted {
				changes <- change{time.Now().Add(w.options.SecretLag), secret.Data}
			}
		})
	})
	w.running.Go(func() {
		for change := range changes {
			if sleep(w.exists, time.Until(change.due)) {
				w.retry("FailedMount", func() error { return project(dir, change.data) })
			}
		}
	})
}

// project swaps all the files at once behind a link, as a kubelet does, so that a reader never
// pairs a new certificate with an old key.
func project(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..version")
	if err != nil {
		return err
	}
	if err := writeFiles(version, files); err != nil {
		return err
	}

	current := filepath.Join(dir, "..data")
	previous, _ := os.Readlink(current)
	if err := os.Symlink(version, version+".link"); err != nil {
		return err
	}
	if err := os.Rename(version+".link", current); err != nil {
		return err
	}
	for name := range files {
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return os.RemoveAll(previous)
}
