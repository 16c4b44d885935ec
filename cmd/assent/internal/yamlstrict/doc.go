// Package yamlstrict reads a YAML file into structs, and names each mistake with its line and how to fix it.
//
// The YAML library could decode too, but it turns 0123 into a string without a word, and its errors
// name Go types. This package uses the library only to parse. It refuses unknown and repeated keys,
// and whatever YAML would silently read as something other than what was meant (traps.go).
// It also fills in ${NAME} from the environment (variables.go).
//
// Package config says what the keys of assent.yaml are.
package yamlstrict
