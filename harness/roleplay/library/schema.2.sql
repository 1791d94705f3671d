CREATE INDEX library_by_world ON library_assets (content ->> 'world', asset_id)
    WHERE content ->> 'world' > '';
