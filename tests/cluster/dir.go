package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

func (c *Cluster) prepareDir(dir string) (err error) {
	if dir == "" {
		if dir, err = c.tempDir(); err != nil {
			return err
		}
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := c.lockDir(dir); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(dir, "kubeconfig")
	c.state = filepath.Join(dir, "cluster-state")

	// What an earlier cluster left is removed, but never a kubeconfig that is somebody's own.
	if _, err := os.Stat(c.state); err == nil {
		_ = os.Remove(c.Kubeconfig)
	} else if _, err := os.Stat(c.Kubeconfig); err == nil {
		return fmt.Errorf("%s belongs to another cluster; choose an empty folder", c.Kubeconfig)
	}
	if err := os.RemoveAll(c.state); err != nil {
		return err
	}
	return os.MkdirAll(c.state, 0o700)
}

func (c *Cluster) lockDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	c.cleanups.add(func() { _ = lock.Close() })
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("another cluster is running in %s; choose another folder: %w", dir, err)
	}
	return nil
}

func (c *Cluster) tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "awslbc-")
	if err == nil {
		c.cleanups.add(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

func (c *Cluster) path(elem ...string) string {
	return filepath.Join(c.state, filepath.Join(elem...))
}
