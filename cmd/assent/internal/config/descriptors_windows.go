package config

import "math"

// descriptorLimit returns how many files and connections the process may have open. Windows sets no such limit.
func descriptorLimit() int { return math.MaxInt32 }
