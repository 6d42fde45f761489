<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-headrace-pipeline">
    <comment>Headrace pipeline</comment>
    <sub-class-of type="application/x-yaml"/>
    <icon name="headrace"/>
    <glob pattern="*.headrace.yaml" weight="60"/>
    <magic priority="80">
      <match type="string" value="headrace: " offset="0"/>
      <match type="string" value="\nheadrace: " offset="0:1024"/>
    </magic>
  </mime-type>
</mime-info>
