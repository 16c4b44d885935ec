//go:build outside

package pgtest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/natefinch/atomic"
)

// initScript makes a cluster in the folder data, with the programs in the folder $1.
// No test needs template0, which is a third of the files.
const initScript = `
"$1/initdb" -D data -U postgres -E UTF8 --no-locale --no-sync --wal-segsize=1 --auth-local=trust --auth-host=scram-sha-256
"$1/postgres" --single -D data -F -c exit_on_error=on postgres <<SQL
CREATE ROLE assent LOGIN PASSWORD '` + Password + `'
ALTER DATABASE template0 IS_TEMPLATE false
DROP DATABASE template0
SQL`

// initializing keeps a process from running initScript more than once.
var initializing sync.Mutex

// initialize makes the cluster's files. It keeps an archive of the first that it makes in the user's cache
// folder, since unpacking that takes a tenth of initdb's time.
func (c *Cluster) initialize(build []byte) {
	initializing.Lock()
	defer initializing.Unlock()
	path := c.archivePath(build)
	if archive, err := os.Open(path); err == nil {
		defer archive.Close()
		unpack := c.command("tar", "-xpf", "-")
		unpack.Stdin = archive
		c.must(unpack.Run())
		return
	}
	c.run("sh", "-ec", initScript, "sh", c.bin)
	archive, err := c.command("tar", "-cf", "-", "data").Output()
	c.must(err)
	c.must(os.MkdirAll(filepath.Dir(path), 0o700))
	c.must(atomic.WriteFile(path, bytes.NewReader(archive)))
}

// archivePath returns a path that depends on the build of PostgreSQL, and on initScript.
func (c *Cluster) archivePath(build []byte) string {
	cache, err := os.UserCacheDir()
	c.must(err)
	key := sha256.Sum256([]byte(string(build) + initScript))
	return filepath.Join(cache, "assent-pgtest", fmt.Sprintf("%x.tar", key[:8]))
}
