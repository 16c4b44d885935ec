// The log's search form works without this script, which suggests time zones and shortens the address.

document.getElementById("zones").append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => new Option(name)));

// Empty fields would only lengthen an address that people pass on.
document.querySelector("form.search").addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
