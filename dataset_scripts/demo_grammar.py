"""The grammar of the synthetic route lines, in traditional characters.

A rule is a list of alternatives, separated by spaces. `<rule>` expands a rule, `[rule]` does so and labels the result
as a place, and `_` is nothing. `[again]` repeats the last place, and `<namesake>` is the bearing that a place of the
line is called after. An alternative written twice is twice as likely.
"""

_COMPASS = "子癸丑艮寅甲卯乙辰巽巳丙午丁未坤申庚酉辛戌乾亥壬"

_COURSES = {
    "point": " ".join(_COMPASS),
    "neighbours": " ".join(f"{a}{b} {b}{a}" for a, b in zip(_COMPASS, _COMPASS[1:] + _COMPASS[0], strict=True)),
    "axis": "子午 癸丁 丑未 艮坤 寅申 甲庚 卯酉 乙辛 辰戌 乾巽 巳亥 壬丙",
    "course": "單<point> 單<point> <neighbours> <neighbours> <neighbours>",
    "digit": "二 三 四 五 六 七 八 九",
    "number": "一 <digit> <digit> <digit> <digit> 十 十<digit> 十<digit> 二十 二十<digit>",
    "few": "<number> <number> 二三 三四 五六 六七 七八 十餘 十四五",
    "geng": "<number>更 <number>更 <number>更 <number>更半",
    "side": "東 西 南 北 東 西 南 北 東北 東南 西北 西南",
}

_NAMES = {
    # Customary names of Hainan's fishermen, model-compiled from published accounts and unverified.
    "customary": """
        三圈 三峙 三腳 三腳島 三腳峙 上武礁 世江峙 二圈 二島 先頭礁 全富 全富峙 六門沙礁 劉牛劉 勞牛勞 半路
        半路峙 南乙 雙帆 雙門礁 吧興島 吧注 咸且島 咸舍 四江島 四江門 圓島 圓峙 圈仔 圈仔峙 大三腳島 大圈
        大弄鼻 大潭 大銅統 大銅送 小三腳島 小巴島 尖石 尼青峙 尾島 尾峙 巴興 干豆 弄鼻仔 無乜線 暗島 曲手
        樹島 流浮島 浪花堡礁 海口線 深圈 貓興 貓興島 貓島 貓注 白嶼仔 白峙仔 白樹仔 白礁 目鏡鏟 石盤 秤鉤
        老粗 老粗島 老粗峙 船暗島 船艦 艾羅下峙 荷落門 螺島 西烏島 西頭乙辛 鉤峙 銀峙仔 銀餅 鍋蓋峙 長島
        長峙 高佛 鬼喊線 魚鱗 鳥仔峙 鴨公峙 黃山馬 龍坑""",
    "reef": """<customary> <customary> <customary> <thing><reef_ending> <thing><reef_ending> <thing> <axis>
        <sign><reef_ending> <quality><reef_ending> <quality><sign><reef_ending> <sign><sign> <side>海 <port>""",
    "reef_ending": "峙 峙 線 線 沙 圈 門 礁 仔 峙仔 線仔 鏟 塘 排 島 石 頭",
    "place": """<native> <native> <native> <native> <native> <foreign> <foreign> <port> <port><harbour>""",
    "native": """<thing><ending> <thing><ending> <sign><ending> <quality><sign><ending> <quality><sign><ending>
        <sign><sign><ending> <quality><ending> <quality><thing><ending> <digit><sign><ending> <thing>
        <thing><ending><harbour> <port><ending> <thing><quality><ending> <sign><sign> <thing><digit><ending>""",
    "foreign": """<sound><sound><ending> <sound><sound><ending> <sound><sound><sound><ending> <sound><sound><sound>
        <sound><sound><sound><ending> <sound><sound><sound><sound><ending> <sound><sound><sound><sound>
        <sound><sound><sound><sound><sound>山 <sound><sound><harbour> <sound><sound>國
        <sound><sound><sound><sound><sound> <sound><sound><sound><quality><ending> <sound><sound><digit>島
        <sound><sound><sound><ending><ending>""",
    "ending": "山 山 山 山 山 山 山 山 山 嶼 嶼 嶼 嶼 嶼 門 門 港 港 洋 礁 島 洲 澳 頭 灣 角 嘴 沙 江 頭山",
    "harbour": "港 港 港 港口 港口 門 澳 外港 洋",
    "quality": "大 小 大 小 東 西 南 北 上 外 內 中 長 尖 圓 高 平 雙 獨 半 白 烏 青 紅 黃 金 銀 新 橫 浮 沉 孤 五 三",
    "sign": """牛 羊 馬 龜 虎 龍 鳳 鹿 犬 豬 貓 鶴 鷹 燕 蛇 蝦 蟹 螺 鱟 竹 松 梅 桃 柑 蓮 茭 草 蘆 石 玉 鐵 銅 鹽 糖 炭
        鼓 鐘 旗 筆 劍 帽 鞋 盤 甕 印 屏 塔 橋 佛 仙 官 王 陳 林 蘇 許 雲 霞 星 月 霜 靈 福 壽 安 寧 定 昌 興 順 檀""",
    "thing": """雞冠 牛角 羊角 馬鞍 虎頭 龍牙 鳳尾 鹿頸 鵝頸 鴨蛋 鯉魚 烏龜 烏豬 獅子 象鼻 蝦蟆 玳瑁 鸚哥 鷺鷥 蜈蚣
        筆架 香爐 紗帽 石牌 銅鼓 鐵砧 琵琶 葫蘆 饅頭 飯甑 酒甕 草鞋 交杯 棋盤 燈籠 雨傘 木魚 火燒 眼鏡 簸箕
        檳榔 甘蔗 橄欖 荔枝 石榴 蓮花 桃花 苧麻 竹篙 冬瓜 將軍 觀音 羅漢 和尚 美人 太武 媽祖 仙人 兄弟 七星
        東湧 東沙 南澳 北椏 外羅 崑崙 普陀 積穀 披風 望高 招財 太平 永安 長腰 斷頭 分水 落漈 清水 淡水 白犬""",
    "sound": """阿 亞 伊 衣 烏 宇 也 野 耶 加 佳 迦 卡 吉 久 古 姑 哥 葛 沙 薩 撒 斯 思 須 蘇 士 失 只 之 知 打 答 達
        大 多 都 刀 丹 東 帝 那 拿 奴 尼 寧 南 哈 花 夫 甫 巴 把 不 卜 比 坡 彭 班 麻 馬 滿 美 眉 彌 米 木 毛 莫
        文 門 剌 喇 羅 里 利 黎 魯 六 蘭 郎 連 林 倫 兒 而 子 慈 其 奇 居 高 甘 干 占 真 通 天 萬 溫 屋 密 佛 是""",
    "port": """泉州 漳州 福州 廣州 潮州 瓊州 溫州 台州 寧波 定海 松江 南京 登州 廈門 浯嶼 長樂 海門 文昌 清瀾 潭門
        廣東 浙江 福建 日本 琉球 朝鮮 交趾 安南 占城 暹羅 真臘 爪哇 呂宋 蘇祿 渤泥 彭亨 柔佛 舊港 古里 柯枝
        長崎 平戶 五島 對馬 薩摩 博多 澎湖 滿剌加 柬埔寨 錫蘭山 蘇門答剌 忽魯謨斯 大泥 咬留吧 南巫里""",
}

_GENGLUBU = {
    "genglubu": """<leg>。 <leg>。 <leg>。 <leg>。 <leg>。 <leg>，<remark>。 <leg>，<remark>。 <doubled>。
        <leg>，<onward>。 <survey>。""",
    "leg": """<from>[reef]<to>[reef]，<steer>，<distance> <from>[reef]<to>[reef]，<steer>，<distance>
        <from>[reef]<to>[reef]，<steer>，<distance> <from>[reef]<to>[reef]，<steer>
        <from>[reef]，<steer>，<geng><reach>[reef] <from>[reef]<to>[reef]，<geng>，<steer>
        <from>[reef]<shore><to>[reef]，<steer>，<distance> <from>[reef]<to>[reef]與[reef]，<steer>，<distance>""",
    "doubled": """<from>[reef]<to>[axis]，<use><namesake>，<distance> <from>[reef]<to>[axis]，<steer>，<distance>
        <from>[axis]<to>[reef]，<use><namesake>，<distance>""",
    "from": "自 自 自 自 自 從 由 又自 _ _",
    "to": "至 至 去 去 過 過 往 到 上 下 回 駛往 放",
    "use": "用 用 用 使 駛 駕 向",
    "steer": """<use><axis> <use><axis> <use><axis> <use><axis> <use><axis>針 <use><axis><axis> <use><course>
        <use><axis>兼<axis> <use><axis>加<digit>線<axis> <use><axis><axis>對 <side>風<use><axis>""",
    "distance": "<geng> <geng> <geng>收 <geng>收 <geng>收 使到<geng> 約<geng> <geng>到 <geng>船 駛<geng>收",
    "reach": "收 到 見 至 取",
    "shore": "<side>邊 <side>頭 門口 外 北面 開船",
    "remark": "對<side> 對<side>駛 <side>風 流水急 有沙洲 可拋錨 [reef]在<side> 見[reef] 門在<side> 切記 轉回同",
    "onward": "轉<axis>，<geng><reach>[reef] 又<to>[reef]，<steer> 再<steer>，<geng>收[reef]",
    "survey": """[reef]在[reef]<side>，相去<geng> [reef]與[reef]<axis>相對，<geng> [reef]<side>有[reef]，<remark>
        立<side>海更路 <month>，<current> [reef]、[reef]、[reef]俱可<stay>""",
}

_RUTTER = {
    "rutter": """<start>，<run>。 <start>，<run>。 <start>，<run>，<run>。 <start>，<run>，<sequel>。
        <start>，<run>，<sequel>。 <run>，<sequel>，<run>。 <pilotage>。 <pilotage>，<run>。 <pilotage>，<pilotage>。
        <brief>，<brief>，<brief>。 <aside>，<aside>。 <aside>，<run>。 <title>""",
    "start": """[place] [place] [place] [place] [place]<leave> [place]<leave> [place]<pass> [place]<pass>
        <since>[place] <since>[place]<leave> [place]<sounding> <since>此 <leave>""",
    "since": "自 從 又從 離 在 若從 沿 過 若在 由 若 如",
    "leave": "開船 開船 開洋 放洋 開駕 外開船 起程 出港 發舟 候風",
    "pass": "<side>邊過 <side>邊過船 <side>邊過船 外過 內過船 <side>面過 下過 門中過船 對開 傍<side>行",
    "run": """<heading>，<time><arrive> <heading>，<time><arrive> <heading>，<time><arrive> <heading>，<arrive>
        <wind><heading>，<time><arrive> <wind><heading>，<wind><heading>，<time><arrive> <heading>，<time>
        <heading>，行<li><arrive>""",
    "brief": "<course>針<geng> <course>針<geng><arrive> 用<course><geng><arrive>",
    "heading": """用<course>針 用<course>針 用<course>針 用<course>針 用<course>針<or><course>針 <course>針
        用<course>針<or><course>針 用<course><or><course>針 <then>用<course>針 用<course> 向<neighbours>方""",
    "or": "及 及 或 或用 並 又 兼 _",
    "then": "又 再 仍 轉 卻 即 宜 若",
    "wind": "<side>風 <side>風 <side>風 遇<side>風 正<side>風 若<side>風 好風 順風",
    "time": "<geng> <geng>， <geng>船 <geng>船 <geng>，船 行<geng> 約<geng>船 <digit>日",
    "li": "<number>里 <digit>十里 <digit>百里 一百<digit>十里",
    "arrive": """<sight>[place] <sight>[place] <sight>[place] <sight>[place] <sight>[place] <sight>[place]
        <sight>[place]<there> <sight>[place]<there> <sight>[place]<and>[place] <sight>[place]，<sight>[place]
        <sight>[port][native] <sight>[place]、[place] <sight>[place]<and>[place] <sight><unnamed>""",
    "sight": "取 取 取 取 取 取 至 至 至 見 見 平 平 收 到 過 經 入 進 出 直至 望見 便是 即是 收入 過洋取",
    "and": "及 及 並 並 與 、",
    "unnamed": "本港 本山 某處 某嶼 此港 該國 港口 一小嶼 大洋 巡檢司 衛所 水寨 前山",
    "there": "外過 外 內 中 下 <stay> 為妙 而行 前去 是也 <pass> <pass> 在<side>",
    "stay": "泊船 拋錨 寄椗 灣泊 避風 取水",
    "sequel": """[again]<feature> [again]<feature> [again]<feature> [again]，<run> [again]<pass>，<run> <feature>
        <sounding> <aside> [place]在<side>邊""",
    "pilotage": """[place]<feature> [place]<feature> [place]<feature>，<aside> [place]<pass>，<hazard>
        [place]<side>有<rock>，<called>[place] [place]，<called>[place] [place]、[place]<both>
        [place]與[place]相對 [place]<sounding>，[place]<sounding> [port][native]<stay> <aside>，<sight>[place]
        <variant>[place]<feature> <variant><li>至[place] [place]去[place]<li> [place]至[place]，<heading>
        <since>[place]至[place]，<heading> 有<rock>，<called>[place] [place](<variant>[place])<feature>
        <sight>[place]，[place]在<side> [place]<side>有<rock>，名[place]，<caution>""",
    "feature": """<sounding> <sounding> <sounding> <side>邊<hazard> <side>邊<hazard> <current> <look> 下<sounding>
        可<stay> 內好<stay> 在<side>邊 <pass>""",
    "sounding": "打水<few>托 水深<few>托 水深<few>托，<bottom> 打水<few>托，<bottom> 水<few>丈 打水<few>丈，<bottom>",
    "bottom": "泥地 沙地 爛泥地 硬沙地 石底 是正路 沙泥底",
    "hazard": "有<rock> 有<rock>，<caution> 有<rock>出水 有<rock><few>個 有淺，<caution> <current>",
    "rock": "礁 礁 沉礁 小礁 暗礁 大石 老古石 小嶼 沙汕 一小山 石欄 高山",
    "caution": "宜防 不可近 須仔細 宜遠避 夜間不可行船 切宜記之 行船當慎 可防之",
    "current": "流水甚急 水流向<side> 水深流緊 潮水<side>流 其水清 風浪甚大 水色青黑",
    "look": "山形如<thing> 遠看似<thing>樣 有<digit>個山頭 山上有廟 港口淺 其山高大 樹木甚多 有人家",
    "called": "名 名曰 又名 一名 俗呼 土名 即 叫做 一云",
    "variant": "一云 一本作 或云 舊云 按",
    "both": "俱可<stay> 皆有<rock> 相連 二山相對 之間可過船",
    "month": "正月 三月 五六月 八月 冬至後 清明前後 初一十五",
    "aside": """<sounding> <hazard> <current> <caution> <month>風信不定 船從門中過 入港<stay> 出港口<heading>
        若不見山，<heading> 船到此處<caution> 此山<look> 離山<li> 有番人看守 官兵在此盤驗 以針為準
        凡行船先看風汛急慢 每更約<digit>十里 燃香計時以定更數 投柴片於船頭，人行至船尾 以繩結鉛錘探水深淺
        晝則看山，夜則觀星 舟人祭神放彩船 夥長掌針不可有誤 與舊本不同 其說未知孰是 詳見針簿及海圖
        便知船近某處 此乃往來正路 候潮進港 可以直抵國中 順風數日可到 循岸而行
        <sight><unnamed> 沿<unnamed>而進 見於航海舊簿 出自水程圖說 見<side>邊大山
        洋中無山可望""",
    "title": "[port]往[port]針路 [port]回[port] [port]往[place] [place]回[port]針 [port]至[place]水程 回針 往回針路",
}

RULES = {name: rule.split() for part in (_COURSES, _NAMES, _GENGLUBU, _RUTTER) for name, rule in part.items()}

# What a copyist may write in place of the standard character.
COPYISTS = dict(zip("巳戌卯巽針單邊往黃雙個並內", "已戍夘㢲鍼单邉徃黄䨇箇并内", strict=True))
