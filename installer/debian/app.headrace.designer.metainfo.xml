<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.headrace.designer</id>
  <metadata_license>CC0-1.0</metadata_license>
  <name>Headrace</name>
  <summary>Design and profile input pipelines for machine learning</summary>
  <description>
    <p>
      Drag dataset, map, batch, cache and prefetch nodes together, run them, and watch a live timeline and memory chart
      that tell you what limits the pipeline. The same file runs headless, or from Python.
    </p>
  </description>
  <launchable type="desktop-id">headrace-designer.desktop</launchable>
  <provides>
    <binary>headrace-designer</binary>
    <mediatype>application/x-headrace-pipeline</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
