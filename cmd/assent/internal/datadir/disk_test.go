package datadir

import "testing"

func TestTheReserveOfADiskIs256MiBOrATenthOfIt(t *testing.T) {
	t.Parallel()
	for d, want := range map[disk]int64{{total: 1 << 40, free: 300 << 20}: 44 << 20, {total: 100 << 20, free: 9 << 20}: -1 << 20} {
		if got := d.spare(); got != want {
			t.Errorf("%+v has %d bytes to spare, want %d", d, got, want)
		}
	}
	d, err := readDisk(t.TempDir())
	if err != nil || d.free <= 0 || d.free > d.total {
		t.Errorf("the temporary folder's disk is %+v (%v)", d, err)
	}
}
