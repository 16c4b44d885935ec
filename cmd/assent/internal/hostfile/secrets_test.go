package hostfile

import (
	"strings"
	"testing"
)

func TestSecretsAreHiddenAndTheRestStaysReadable(t *testing.T) {
	for given, want := range map[string]string{
		`"args": ["--api-key", "hush", "--port", "3000"]`:                 `"--api-key", "${S_API_KEY}", "--port", "3000"]`,
		`"args": ["--accessToken=hush", "--max-tokens=4096"]`:             `"--accessToken=${S_ACCESSTOKEN}", "--max-tokens=4096"]`,
		`"args": ["--no-auth", "--read-only", "-p", "8080:80"]`:           `"--no-auth", "--read-only", "-p", "8080:80"]`,
		`"args": ["-p", "hush", "--token", "hush=1"]`:                     `"-p", "${S_ARG_2}", "--token", "${S_TOKEN}"]`,
		`"args": ["-e", "LICENCE=hush", "--env=MODE=fast"]`:               `"-e", "LICENCE=${LICENCE}", "--env=MODE=fast"]`,
		`"args": ["--header", "Authorization: Bearer hush"]`:              `"Authorization: Bearer ${AUTHORIZATION}"]`,
		`"args": ["--header", "Authorization:${AUTH}"]`:                   `"Authorization:${AUTH}"]`,
		`"args": ["postgresql://app:hush@db/shop"]`:                       `[x, "${S_ARG_1}"]`,
		`"args": ["app:hush@tcp(db)/shop"]`:                               `[x, "${S_ARG_1}"]`,
		`"args": ["Server=db;Password=hush"]`:                             `[x, "Server=${SERVER}"]`,
		`"args": ["--config", "{\"a\": \"hush\"}"]`:                       `"--config", "${S_CONFIG}"]`,
		`"args": ["-c", "run --token hush"]`:                              `"-c", "${S_ARG_2}"]`,
		`"args": ["https://a.example/mcp?k=hush"]`:                        `[x, "${S_ARG_1}"]`,
		`"args": ["hush9xQ2mZ7pL4", "sk-hush", "hushAbCdEfGhIjKlMn=="]`:   `[x, "${S_ARG_1}", "${S_ARG_2}", "${S_ARG_3}"]`,
		`"args": ["hush-0b9f6c1e-aaaa-4bbb-8ccc-aaaaaaaaaaaa"]`:           `[x, "${S_ARG_1}"]`,
		`"args": ["hush-hush"], "env": {"TOKEN": "hush-hush"}`:            `[x, "${S_ARG_1}"]`,
		`"args": ["${{ hush }}"]`:                                         `[x, "${S_ARG_1}"]`,
		`"args": ["git+https://a.example/b@v1", "@a/server-b@2026.8.31"]`: `[x, "git+https://a.example/b@v1", "@a/server-b@2026.8.31"]`,
		`"args": ["/nix/store/0c9x7k2m4q8w1z5b3n6v/bin", "C:\\a@b"]`:      `[x, "/nix/store/0c9x7k2m4q8w1z5b3n6v/bin", "C:\\a@b"]`,
		`"env": {"ANYTHING": "hush"}`:                                     `ANYTHING: ${ANYTHING}`,
		`"env": {"DB_PASS": 1234}`:                                        `DB_PASS: ${DB_PASS}`,
		`"env": {"AWS_SECRET": "/hush"}`:                                  `AWS_SECRET: ${AWS_SECRET}`,
		`"env": {"DB_HOST": "app:hush@db"}`:                               `DB_HOST: ${DB_HOST}`,
		`"env": {"DB": "postgres://${USER}:hush@db"}`:                     `DB: "postgres://${USER}${DB}"`,
		`"env": {"HOOK": "https://a.example/T0A1B2C3/hush"}`:              `HOOK: ${HOOK}`,
		`"env": {"USER": "hush"}`:                                         `USER: ${S_USER}`,
		`"env": {"HOME": "hush"}`:                                         `HOME: ${S_HOME}`,
		`"env": {"PATH": "${env:PATH}:/opt/bin"}`:                         `PATH: "${PATH}:/opt/bin"`,
		`"env": {"HOOK": "https://a.example/hush-topic"}`:                 `HOOK: ${HOOK}`,
		`"args": ["https://a.example/s/hush-DEF/mcp"]`:                    `[x, "${S_ARG_1}"]`,
		`"env": {"API": "https://a.example/v2"}`:                          `API: "https://a.example/v2"`,
	} {
		out, err := importText(t, `{"servers": {"s": {"command": "x", `+given+`}}}`)
		must(t, err)
		if _, body, _ := strings.Cut(out, "\nconnectors:"); !strings.Contains(body, want) || strings.Contains(out, "hush") {
			t.Errorf("%s should give %s, and no secret:%s", given, want, body)
		}
	}
}
