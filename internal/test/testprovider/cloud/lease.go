package cloud

import (
	"fmt"
	"os"
)

// OpenLease returns the new lease's ID, which is numbered like an object's.
func (c Cloud) OpenLease(name string) (id string, err error) {
	err = c.locked(func() error {
		id, err = c.number(name)
		if err != nil {
			return err
		}
		return c.write(c.path("leases", id), nil)
	})
	return id, err
}

// CheckLease refuses a lease that is not open.
func (c Cloud) CheckLease(id string) error {
	if _, err := os.Stat(c.path("leases", id)); err != nil || id == "" {
		return fmt.Errorf("%w: the lease %q is not open", ErrRefused, id)
	}
	return nil
}

// CloseLease refuses a lease that is not open.
func (c Cloud) CloseLease(id string) error {
	if err := c.CheckLease(id); err != nil {
		return err
	}
	return os.Remove(c.path("leases", id))
}
